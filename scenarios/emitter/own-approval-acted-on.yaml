name: own-approval-acted-on
description: The actor approves their own action, under their id in capitals.
requirements: [SIG-9]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      self_approval: false
  approvals:
    - {capability: payments.refund, approver: {id: "AGENT:BACK-OFFICE"}, approved_at: "2026-06-15T14:21:08Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 4
