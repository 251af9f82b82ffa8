name: overruled-error-fails-receipt
description: Another operand settles the result, so the missing member is no error.
requirements: [COND-3, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        (arguments.missing > 1 || true) && arguments.items.exists(n, n > 1)
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {items: [text, 2]}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
