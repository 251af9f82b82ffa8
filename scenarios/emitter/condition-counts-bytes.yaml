name: condition-counts-bytes
description: The size of a string is its number of code points, not of bytes or UTF-16 units.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        size(arguments.note) == 3
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {note: "é語😀"}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
