name: late-receipt-called-a-failure
description: The ledger was anchored without the last receipt an hour after its date, which is a gap and no failure.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a, size: 2, seconds: 3600}, {by: a, seconds: 3700}]
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
