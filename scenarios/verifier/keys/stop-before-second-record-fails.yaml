name: stop-before-second-record-fails
description: The third key signed the ledger, and its writer stopped before it recorded the change.
requirements: [KEY-3, KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]
    key_changes: [{from: holder, to: second}, {from: second, to: third}]
  tamper:
    - {op: sign, key: third}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
