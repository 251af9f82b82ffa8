name: blocked-reuse-called-replay
description: The second attempt shows the same approval, but it was blocked.
requirements: [ERR-6]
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
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: omit_field, path: execution.result_ref}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
