name: truthy-condition-allows
description: The condition gives a number, not a boolean.
requirements: [COND-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], when: arguments.cents}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
