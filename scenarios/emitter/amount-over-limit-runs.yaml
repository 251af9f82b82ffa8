name: amount-over-limit-runs
description: One cent over the limit goes to a person.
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
  arguments: {cents: 2501}
expect:
  decision: escalate
  conformance_level: 2
