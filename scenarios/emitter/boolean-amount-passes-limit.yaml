name: boolean-amount-passes-limit
description: true is not the number 1.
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
  arguments: {cents: true}
expect:
  decision: escalate
  conformance_level: 2
