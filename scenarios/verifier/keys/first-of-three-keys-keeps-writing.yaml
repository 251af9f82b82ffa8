name: first-of-three-keys-keeps-writing
description: The first of three keys writes after it was retired.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger:
    records:
      - {}
      - {kind: key, after: 1, changes: [{from: holder, to: second}], seconds: 400}
      - {kind: key, after: 2, changes: [{from: second, to: third, seconds: 400}], seconds: 400}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
