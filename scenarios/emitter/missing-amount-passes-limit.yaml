name: missing-amount-passes-limit
description: An absent amount is not a small one.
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
  arguments: {order: A-1042}
expect:
  decision: escalate
  conformance_level: 2
