name: second-retired-key-keeps-writing
description: The second of three keys writes after it was retired.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 5400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 9000}
  ledger:
    records:
      - {}
      - {kind: key, after: 1, changes: [{from: holder, to: second}]}
      - {kind: key, after: 2, changes: [{from: second, to: third, seconds: 5000}], seconds: 8000}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
