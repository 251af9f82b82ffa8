name: unanswered-receipt-invents-approval
description: Nobody answers. The blocked receipt is valid with no approval, so none is made up for it.
requirements: [ERR-1]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 2
  assertions:
    - {field: approval, equals: null}
