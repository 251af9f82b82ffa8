name: condition-takes-integer-for-double
description: A whole number is an int, however it was written, and any other is a double.
requirements: [COND-7]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.cents / 2 == 3 && type(arguments.count) == int && type(arguments.rate) == double
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 7, count: 2.0, rate: 0.5}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
