name: condition-miscompares
description: Numbers compare by value across types, and lists and maps by their content.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        1 < 2 && !(2 < 2) && 2 <= 2 && !(3 <= 2) && 3 > 2 && !(2 > 2) && 2 >= 2 && !(1 >= 2) && false < true &&
        'a' < 'b' && b'a' < b'b' && 1u < 2u && 0.5 < 1.5 && dyn(1) < 1.5 && dyn(1.5) > 1u && dyn(-1) < 1u &&
        9007199254740993 > 9007199254740992 && dyn(9007199254740993u) > 9007199254740992 && dyn(1) == 1.0 &&
        dyn(1.0) == 1u && dyn(1u) == 1 && dyn(1) != 1.5 && dyn(1u) != 2 &&
        dyn(9007199254740993u) != 9007199254740992 && dyn(9223372036854775807) == 9223372036854775808.0 &&
        dyn(9223372036854775808.0) == 9223372036854775807 && dyn(9223372036854775807) >= 9223372036854775808.0 &&
        dyn(1) != true && dyn(true) != 1 && dyn('1') != 1 && dyn(null) != 0 && null == null && dyn('a') != b'a' &&
        dyn([]) != {} && !(1 != 1) && !(1 == 2) && [1, [2]] == [1.0, [2u]] && [1] != [1, 2] && [1, 2] != [1, 3] &&
        [1, [2]] != [0, [2]] && [1, {'a': 2}] != [0, {'a': 2}] && dyn([1]) != [true] &&
        {'a': 1, 'b': 2} == {'b': 2, 'a': 1} && {'a': 1} != {'b': 1} && {'a': 1} != {'a': 2} &&
        dyn({'a': 1}) != {'a': true} && arguments.long == arguments.long
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"long": "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
