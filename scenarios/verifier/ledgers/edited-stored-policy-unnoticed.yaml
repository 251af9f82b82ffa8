name: edited-stored-policy-unnoticed
description: The stored age limit is raised, which would excuse a stale approval.
requirements: [LED-7, LED-16]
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
  ledger: {}
  tamper:
    - {op: replace_text, file: policies/000001-refunds-3.json, find: ":600", with: ":60000"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
