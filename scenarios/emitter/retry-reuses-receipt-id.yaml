name: retry-reuses-receipt-id
description: The same call is made twice, and the emitter chooses the ids.
requirements: [REC-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  own_ids: true
earlier:
  - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 1
