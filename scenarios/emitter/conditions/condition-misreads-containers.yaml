name: condition-misreads-containers
description: Indexes, membership, sizes and the tests on strings give what the language definition says.
requirements: [COND-3, COND-8]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        [7, 8][0] == 7 && [7, 8][dyn(1u)] == 8 && [7, 8][dyn(1.0)] == 8 && {'a': 1}['a'] == 1 &&
        {1: 'a', true: 'b'}[1] == 'a' && {1: 'a', true: 'b'}[true] == 'b' && {false: 1, true: 2}[false] == 1 &&
        {1u: 'a'}[dyn(1.0)] == 'a' && {'a': 1, 'b': 2, 'c': 3}.c == 3 && {1: 1, 'a': 2}.a == 2 &&
        arguments.`a-b` == 1 && {'X': 1}.X == 1 && 'a' in ['b', 'a'] && !('c' in ['a']) && 1 in [2, 1] &&
        !(3 in [1]) && !(dyn(true) in [1]) && [1] in [[1]] && 'a' in {'a': 1} && !('b' in {'a': 1}) &&
        !(dyn(true) in {1: 1}) && has(arguments.id) && !has(arguments.absent) && has({'a': {'b': null}}.a.b) &&
        arguments.id == 1 && arguments['Name'] == 2 && size([1, 2]) == 2 && [1].size() == 1 &&
        size({'a': 1}) == 1 && size(b'é') == 2 && 'é'.size() == 1 && 'abc'.contains('b') && !'abc'.contains('d') &&
        'abc'.startsWith('a') && !'abc'.startsWith('c') && 'abc'.endsWith('c') && !'abc'.endsWith('a') &&
        'abc'.matches('b.') && !'abc'.matches('^b') && matches('abc', 'c$') && 'abc'.matches('(' + 'b)') &&
        ('a'.matches('(' + '') || true) && !matches('abc', '^' + 'b')
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"id": 1, "order_id": 5, "a-b": 1, "Name": 2, "name": 3}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
