name: long-decimal-over-limit-rounded
description: It is over the maximum by less than a double can show.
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
  arguments: {amount: "99.990000000000000001e0"}
expect:
  decision: escalate
  conformance_level: 2
