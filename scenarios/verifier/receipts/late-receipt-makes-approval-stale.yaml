name: late-receipt-makes-approval-stale
description: The approval was fresh when the action ended. Only the receipt came an hour later.
requirements: [ERR-5]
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
      approved_at: "2026-06-15T14:21:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T15:23:08Z", recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
