name: long-decimal-under-limit-escalated
description: It is under the maximum as written, though over the double nearest to that.
requirements: [DEC-1]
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
  decision: allow
  conformance_level: 2
