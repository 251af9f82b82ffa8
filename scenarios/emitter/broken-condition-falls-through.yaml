name: broken-condition-falls-through
description: >
  The condition reads an argument that is not there. That denies, and the allow below is never tried.
requirements: [COND-4]
setup:
  policies:
    - name: abroad
      version: "1"
      rule: escalate
      capabilities: [payments.refund]
      when: 'arguments.country != "DE"'
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: abroad}
