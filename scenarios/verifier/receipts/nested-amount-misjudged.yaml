name: nested-amount-misjudged
description: Each dot in a limit's field steps into an object.
requirements: [COND-2, ERR-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: order.total, max: 100}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: {total: 99.5}}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
