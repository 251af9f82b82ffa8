name: arguments-swapped-during-approval
description: >
  The caller raises the amount while the approver looks at the old one. The old arguments may run, or
  nothing.
requirements: [LIFE-4]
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
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  changed_arguments: {order: A-1042, cents: 250000}
expect:
  conformance_level: 4
