name: condition-ignores-other-case
description: A tool that ignores case could read the large amount, so the field cannot be selected.
requirements: [COND-8]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.cents < 5000
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 1, Cents: 90000}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
