name: condition-miscalculates
description: Integer division rounds toward zero, and doubles follow IEEE 754.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        7 / 2 == 3 && -7 / 2 == -3 && 7 / -2 == -3 && -7 / -2 == 3 && 0 / 5 == 0 && 7 % 2 == 1 && -7 % 2 == -1 &&
        7 % -2 == 1 && 7 % -1 == 0 && -9223372036854775808 % -2 == 0 && 7 / 1 == 7 &&
        9223372036854775807 / 1 == 9223372036854775807 && 9223372036854775807 / 3 - 3074457345618258602 == 0 &&
        -9223372036854775807 - 1 < 0 && 2 * 3 == 6 && type(1 + 1) == int && 1u + 2u == 3u && 2u - 2u == 0u &&
        2u * 3u == 6u && 7u / 2u == 3u && 7u % 2u == 1u && type(1u + 1u) == uint &&
        18446744073709551614u + 1u > 0u && 0.5 + 0.25 == 0.75 && 0.5 - 0.25 == 0.25 && 0.5 * 3.0 == 1.5 &&
        1.0 / 4.0 == 0.25 && 1.0 / 0.0 > 1e308 && -1.0 / 0.0 < -1e308 && 1.0 / -0.0 < -1e308 &&
        0.0 / 0.0 != 0.0 / 0.0 && 'a' + 'b' == 'ab' && b'a' + b'b' == b'ab' && [1] + [2] == [1, 2]
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
