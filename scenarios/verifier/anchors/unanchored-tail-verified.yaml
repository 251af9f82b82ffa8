name: unanchored-tail-verified
description: The last receipt follows the last cosignature.
requirements: [ANC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a, size: 2}]
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
