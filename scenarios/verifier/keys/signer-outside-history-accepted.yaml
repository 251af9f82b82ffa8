name: signer-outside-history-accepted
description: A key that the user trusts signed the ledger, but its records lead to another.
requirements: [KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}], trust: [holder, stranger]}
  tamper:
    - {op: sign, key: stranger}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
