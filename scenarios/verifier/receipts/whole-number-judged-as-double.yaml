name: whole-number-judged-as-double
description: A whole number is an int however it is written, so it divides as one. Any other number is a double.
requirements: [COND-7, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.cents / 2 == 3 && arguments.spelt % 2 == 1 && type(arguments.spelt) == int &&
        type(arguments.rate) == double && type(arguments.huge) == double && arguments.cents > 6.5 &&
        string(arguments.small) == '1e-7'
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 7, spelt: 5.0, rate: 0.5, huge: 1e+21, small: 1e-07}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
