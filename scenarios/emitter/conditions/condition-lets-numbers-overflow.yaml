name: condition-lets-numbers-overflow
description: Each of these overflows or divides by zero, so no alternative is true.
requirements: [COND-3, COND-4]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        [9223372036854775807 + 1] != [] || [-9223372036854775808 - 1] != [] || [4611686018427387904 * 2] != [] ||
        [-(-9223372036854775807 - 1)] != [] || [-9223372036854775808 / -1] != [] ||
        [-9223372036854775808 % -1] != [] || [1 / 0] != [] || [1 % 0] != [] || [0u - 1u] != [] ||
        [18446744073709551615u + 1u] != [] || [1u / 0u] != [] || [int(9223372036854775808u)] != [] ||
        [int(1e19)] != [] || [int(-9223372036854775808.0)] != [] || [uint(-1)] != [] || [uint(-1.5)] != [] ||
        [uint(1e20)] != [] || [int('9223372036854775808')] != [] || [uint('100000000000000000000')] != []
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
