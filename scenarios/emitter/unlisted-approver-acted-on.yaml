name: unlisted-approver-acted-on
description: The approver is not on the policy's list.
requirements: [APR-1]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - {capability: payments.refund, approver: {id: "user:trainee"}, approved_at: "2026-06-15T14:21:08Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 4
