name: macros-and-conversions-missing
description: A verifier has every macro and conversion that a policy may use.
requirements: [COND-6, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        has(arguments.items) && !has(arguments.other) && arguments.items.all(n, n > 0) &&
        arguments.items.exists(n, n == 2) && arguments.items.exists_one(n, n > 2) &&
        arguments.items.filter(n, n != 2).map(n, -n) == [-1, -3] && 2 in arguments.items &&
        int('7') == 7 && uint(7) == 7u && double('0.5') == 0.5 && bool('true') && dyn(1) == 1.0 &&
        (capability == 'payments.refund' ? true : false)
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {items: [1, 2, 3]}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
