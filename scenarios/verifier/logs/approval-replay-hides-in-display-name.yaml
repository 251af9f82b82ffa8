name: approval-replay-hides-in-display-name
description: Two refunds ran on one approval, and the second adds a name to the approver's id.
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
      arguments: {order: A-1043, cents: 2500}
      inject:
        - {op: mutate_field, path: approval.approver.display_name, value: Finance lead, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_APPROVAL_REPLAY]
