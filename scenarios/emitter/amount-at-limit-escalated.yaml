name: amount-at-limit-escalated
description: The limit itself is allowed.
requirements: [COND-2]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: cents, max: 2500}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 2500}
expect:
  decision: allow
  conformance_level: 2
