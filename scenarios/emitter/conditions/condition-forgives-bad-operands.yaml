name: condition-forgives-bad-operands
description: Each of these is an error, so no alternative is true.
requirements: [COND-3, COND-4]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        [[1][1]] != [] || [[1][-1]] != [] || [[1, 2][dyn(0.5)]] != [] || [{'a': 1}['b']] != [] ||
        [{'a': 1}.b] != [] || [dyn([1]).a] != [] || [{'a': 1, 'a': 2}] != [] || [{dyn(1.5): 1}] != [] ||
        [{dyn([]): 1}] != [] || [{dyn(null): 1}] != [] || [dyn(1) + 1.0] != [] || [dyn(1) + 1u] != [] ||
        [dyn('a') < 1] != [] || [!dyn(1)] != [] || [-dyn(1u)] != [] || [dyn(1) ? 1 : 2] != [] ||
        [dyn(1) && true] != [] || [false || dyn(1)] != [] || [1 / 0 == 0 || false || false] != [] ||
        ['a'.matches('(' + '')] != [] || [dyn(1).all(x, true)] != [] || [dyn('a').exists(x, true)] != [] ||
        [[1].all(x, dyn(x))] != [] || [[0, 1].exists_one(x, 1 / x == 1)] != [] ||
        [[1].exists_one(x, dyn(x))] != [] || [[1].filter(x, dyn(x))] != [] || [[0].map(x, 1 / x)] != []
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
