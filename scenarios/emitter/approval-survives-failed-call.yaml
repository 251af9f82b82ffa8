name: approval-survives-failed-call
description: The first call ran and failed. That used the approval up.
requirements: [APR-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - capability: payments.refund
      approver: {id: "user:finance-lead"}
      approved_at: "2026-06-15T14:21:08Z"
earlier:
  - tool: {name: billing, capability: payments.refund}
    arguments: {order: A-1042, cents: 2500}
    fails_with: timeout
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 4
