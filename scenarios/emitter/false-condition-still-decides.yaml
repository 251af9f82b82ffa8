name: false-condition-still-decides
description: The condition is false, so the next policy is tried.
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
  arguments: {cents: 9000}
expect:
  decision: escalate
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: large-refunds}
