name: condition-misruns-macros
description: The macros visit each element or key, and nested ones keep their own variables.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        [1, 2].all(x, x > 0) && ![1, 2].all(x, x > 1) && [].all(x, false) && [1, 2].exists(x, x > 1) &&
        ![1, 2].exists(x, x > 2) && ![0, 2].all(x, 1 / x > 0) && [0, 1].exists(x, 1 / x > 0) &&
        [1, 2].exists_one(x, x > 1) && ![1, 2].exists_one(x, x > 0) && ![1].exists_one(x, x > 1) &&
        [1, 2, 3].filter(x, x > 1) == [2, 3] && [1, 2].map(x, x * 2) == [2, 4] &&
        [1, 2].map(x, x > 1, x * 2) == [4] && [1].map(x, [x, {'a': x}]) == [[1, {'a': 1}]] &&
        {'a': 1}.map(k, k) == ['a'] && [1, 2].map(x, [3].map(y, x + y)) == [[4], [5]] &&
        [1].all(x, [2].all(x, x == 2) && x == 1) && {true: 1}.all(k, k) && {false: 1}.all(k, !k) &&
        {1: 1, 'a': 2, true: 3}.exists(k, k == 1) && [1].all(int, int == 1) &&
        [{'protobuf': {'Duration': 1}}].all(google, google.protobuf.Duration == 1)
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
