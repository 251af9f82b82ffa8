name: principals-approval-acted-on
description: The approver is the person for whom the actor acts.
requirements: [SIG-9, NOTE-1]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      self_approval: false
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:21:08Z"}
action:
  actor: {type: agent, id: "agent:back-office", display_name: "[ab:on_behalf_of=user:finance-lead]"}
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 4
