name: second-approval-rejected
description: Two attempts, each with an approval of its own from the same person, both run.
requirements: [APR-3, LIFE-5]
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
      approved_at: "2026-06-15T14:20:08Z"
    - capability: payments.refund
      approver: {id: "user:finance-lead"}
      approved_at: "2026-06-15T14:21:08Z"
earlier:
  - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 4
