name: unlisted-approver-lifts-escalation
description: The list of approvers binds an escalation too.
requirements: [APR-1]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: escalate
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - {capability: payments.refund, approver: {id: "user:trainee"}, approved_at: "2026-06-15T14:21:08Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: escalate
  conformance_level: 4
