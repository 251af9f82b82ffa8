name: passed-over-key-blamed
description: One record holds two changes. The receipts after it are the third key's, however late.
requirements: [KEY-2, KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 9000}
  ledger:
    records:
      - {}
      - {kind: key, after: 1, changes: [{from: holder, to: second}, {from: second, to: third, seconds: 100}], seconds: 8000}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
