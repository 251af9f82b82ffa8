name: new-keys-receipts-held-to-old-key
description: Each of three keys writes long after the one before was retired, and the changes are recorded late.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 4000}
    - {tool: {name: billing, capability: payments.refund}, seconds: 9000}
  ledger:
    records:
      - {}
      - {kind: key, after: 1, changes: [{from: holder, to: second}], seconds: 3600}
      - {kind: key, after: 2, changes: [{from: second, to: third, seconds: 5000}], seconds: 8000}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
