name: approved-action-recorded-as-allow
description: After an approval the action runs, and the receipt still shows what the policy answered.
requirements: [REC-5, REC-7, LIFE-5]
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
      context: {ticket: FIN-311}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.decision, equals: require-approval}
