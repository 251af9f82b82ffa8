name: long-decimal-under-limit-rejected
description: The amount is within the limit, so allow is the true answer.
requirements: [DEC-1]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: amount, max: 99.99}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {amount: "99.989999999999999999e0"}
expect:
  conformance_level: 4
  failures: []
