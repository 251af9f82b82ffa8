name: slow-approved-action-rejected
description: The approval was fresh when the action was let through. The action then took an hour.
requirements: [ERR-16]
role: verifier
setup:
  seed_receipt_id: 0197740e-5b00-8000-8000-00000000e016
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
      context: '{"arguments_hash":"a1ca4b7ae39a12085da25129c1128350f07d9b5e904b4c3b99cbad3c1ac78501","receipt_id":"0197740e-5b00-8000-8000-00000000e016"}'
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: execution.completed_at, value: "2026-06-15T15:23:08Z", recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
