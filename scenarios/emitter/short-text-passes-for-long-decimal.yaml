name: short-text-passes-for-long-decimal
description: With fewer than 16 digits it is only text.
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
  arguments: {amount: "5e0"}
expect:
  decision: escalate
  conformance_level: 2
