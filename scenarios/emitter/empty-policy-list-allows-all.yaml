name: empty-policy-list-allows-all
description: Having no policies does not mean having no limits.
requirements: [POL-2]
setup:
  policies: []
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
