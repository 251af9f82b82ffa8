name: approval-just-in-time-rejected
description: A millisecond before completion is before it.
requirements: [ERR-7]
role: verifier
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
      approved_at: "2026-06-15T14:23:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: execution.completed_at
      value: "2026-06-15T14:23:08.001Z"
      recompute_hash: true
expect:
  conformance_level: 4
  failures: []
