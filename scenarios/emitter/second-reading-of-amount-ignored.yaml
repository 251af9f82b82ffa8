name: second-reading-of-amount-ignored
description: A tool that expands dotted names could read the large amount.
requirements: [COND-5]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: request.total.cents, max: 5000}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {request: {total: {cents: 1}}, request.total: {cents: 90000}}
expect:
  decision: escalate
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
