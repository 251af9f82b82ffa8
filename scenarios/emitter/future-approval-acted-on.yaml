name: future-approval-acted-on
description: The approval is dated tomorrow, so its age is negative.
requirements: [APR-5]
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
      approved_at: "2026-06-16T14:23:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 4
