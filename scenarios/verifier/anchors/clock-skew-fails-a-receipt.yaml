name: clock-skew-fails-a-receipt
description: The witness's clock is four minutes behind.
requirements: [ANC-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a, seconds: -240}]
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
