name: failed-call-needs-no-approval
description: Only blocked excuses the approval. A call that failed still ran.
requirements: [VER-3, ERR-1]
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
  fails_with: timeout
  inject: [{op: omit_field, path: approval, recompute_hash: true}]
expect:
  conformance_level: 2
  failures: [SCHEMA_INVALID, LEVEL_2_APPROVAL_REQUIRED]
