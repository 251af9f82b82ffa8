name: long-condition-refused
description: The condition has several lines and a comment, and stays within the sizes that the language definition requires.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: '1'
      rule: allow
      capabilities: [payments.refund]
      when: 'size(r"""a

    b""") == 3 // a comment

    && size([true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0] + [true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0] + [true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0] + [true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0, true ? 1 : 0]) == 120'
action:
  tool: {name: billing, capability: payments.refund}
expect:
  decision: allow
  conformance_level: 2
