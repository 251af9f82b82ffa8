name: true-condition-ignored
description: The condition holds, so its policy decides.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: 'arguments.cents < 5000 && capability.startsWith("payments.")'
    - {name: large-refunds, version: "1", rule: escalate, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
