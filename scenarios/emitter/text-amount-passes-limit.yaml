name: text-amount-passes-limit
description: A string is not a number, however small it looks.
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
  arguments: {cents: "5"}
expect:
  decision: escalate
  conformance_level: 2
