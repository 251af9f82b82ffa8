name: amount-in-other-case-ignored
description: A tool that ignores case could read the large amount.
requirements: [COND-5]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: request.cents, max: 5000}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {request: {cents: 1, Cents: 90000}}
expect:
  decision: escalate
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
