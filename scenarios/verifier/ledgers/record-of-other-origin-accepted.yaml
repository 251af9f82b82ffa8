name: record-of-other-origin-accepted
description: The holder signed the ledger under another origin than its records name.
requirements: [FMT-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper:
    - {op: sign, key: holder, origin: example.test/other}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
