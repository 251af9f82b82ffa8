name: one-lagging-witness-makes-receipt-late
description: Only one witness, which is no quorum, saw an old checkpoint long afterwards.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a}, {by: b}, {by: c, size: 2, seconds: 9000}], witnesses: [a, b, c], quorum: 2}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
