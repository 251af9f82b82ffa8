name: approval-of-other-action-accepted
description: The approval says which receipt and arguments it was given for, and they are not these.
requirements: [ERR-15]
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
      context: '{"arguments_hash":"abababababababababababababababababababababababababababababababab","receipt_id":"00000000-0000-4000-8000-00000000beef"}'
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: [LEVEL_4_APPROVAL_MISMATCH]
