name: dotted-name-hides-amount
description: A small argument named like the whole path does not hide the large amount at that path.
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
  arguments: {request: {cents: 90000}, request.cents: 1}
expect:
  decision: escalate
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
