name: approved-escalation-stays-blocked
description: A person approves an escalation, so it runs.
requirements: [ERR-2, REC-7]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: escalate
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - capability: payments.refund
      approver: {id: "user:finance-lead"}
      approved_at: "2026-06-15T14:21:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.decision, equals: escalate}
