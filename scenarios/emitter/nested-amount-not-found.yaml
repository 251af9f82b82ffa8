name: nested-amount-not-found
description: A dot in the field of a limit steps into an object.
requirements: [COND-2]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: request.cents, max: 5000}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {request: {cents: 2500}}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
