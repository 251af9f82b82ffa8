name: condition-stops-at-first-error
description: A later element settles exists and all, and so overrules an error.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.items.exists(i, i > 5) && !arguments.items.all(i, i < 5)
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {items: [text, 9]}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
