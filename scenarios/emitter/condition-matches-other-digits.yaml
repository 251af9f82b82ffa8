name: condition-matches-other-digits
description: In RE2, the classes of digits and word characters are ASCII.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.order.matches(r'^\d+$') || arguments.order.matches(r'^\w+$')
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: "١٢٣"}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: implicit.deny}
