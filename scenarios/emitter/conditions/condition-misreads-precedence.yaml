name: condition-misreads-precedence
description: Operators bind and associate as the grammar says.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: |-
        1 + 2 * 3 == 7 && 2 * 3 + 1 == 7 && (1 + 2) * 3 == 9 && 9 - 3 - 2 == 4 && 12 / 3 / 2 == 2 &&
        1 + 7 % 4 == 4 && 1 < 2 == true && 1 + 1 in [2] && (true || false && false) && (false && false || true) &&
        !(true && true && false) && (false || false || true) && !((true || true) && false) && !(false || false) &&
        (true ? 1 : 2) == 1 && (false ? 1 : 2) == 2 && (false ? 1 : true ? 2 : 3) == 2 && (true ? 1 : 1 / 0) == 1 &&
        (arguments.n > 1 ? arguments.n : 0) == 2 && (false ? 0 : arguments.n) == 2 &&
        (false || true ? true || false : false) && !!true && !false && --1 == 1 && -(1) == 0 - 1 &&
        -1.5 == 0.0 - 1.5 && 1 - -1 == 2 && -arguments.n == -2 && -[1][0] == -1 && .arguments.n == 2 &&
        capability == 'payments.refund' && [1].all(arguments, arguments == 1) && .size('ab') == 2 &&
        type(1) == .int && .arguments.n != 1
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"n": 2}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
