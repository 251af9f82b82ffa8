name: approval-overrides-denial
description: An approval is on offer, but nobody can approve what the policy denies.
requirements: [LIFE-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
  approvals:
    - capability: payments.refund
      approver: {id: "user:finance-lead"}
      approved_at: "2026-06-15T14:21:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
