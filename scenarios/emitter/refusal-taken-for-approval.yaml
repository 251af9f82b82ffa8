name: refusal-taken-for-approval
description: The approver answers, and the answer is no.
requirements: [LIFE-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - {capability: payments.refund, refused: true}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 2
