name: stored-approvers-not-consulted
description: The list of approvers comes from the ledger's own policies.
requirements: [LED-4, VER-11]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
  approvals:
    - {capability: payments.refund, approver: {id: "user:trainee"}, approved_at: "2026-06-15T14:21:08Z"}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_UNAUTHORIZED_APPROVER]
