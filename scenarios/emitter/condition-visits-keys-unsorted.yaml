name: condition-visits-keys-unsorted
description: A macro visits the keys of a map in code point order.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.map(k, k) == ['a', 'b', 'c', 'd', 'e']
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {d: 1, b: 1, e: 1, a: 1, c: 1}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
