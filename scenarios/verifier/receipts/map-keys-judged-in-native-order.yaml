name: map-keys-judged-in-native-order
description: >
  A macro visits keys by code point: not as numbers, not as written, and not by UTF-16 code unit.
requirements: [COND-3, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.map(k, arguments[k]) == [1, 2, 3, 4, 5, 6]
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"a": 4, "9": 2, "B": 3, "10": 1, "\U0001F600": 6, "\uFF5E": 5}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
