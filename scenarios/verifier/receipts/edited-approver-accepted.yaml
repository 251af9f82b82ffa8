name: edited-approver-accepted
description: One listed approver is swapped for another, with no rehash.
requirements: [VER-6]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}, {id: "user:controller"}]
      approval_max_age_seconds: 600
  approvals:
    - capability: payments.refund
      approver: {id: "user:finance-lead"}
      approved_at: "2026-06-15T14:21:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: approval.approver.id, value: "user:controller"}]
expect:
  conformance_level: 3
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
