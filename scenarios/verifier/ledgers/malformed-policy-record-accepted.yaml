name: malformed-policy-record-accepted
description: A policies record holds no list of hashes.
requirements: [FMT-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {after: 1, content: {policies: all}}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
