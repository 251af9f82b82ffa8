name: approval-left-out-of-receipt-hash
description: The receipt's hash covers its approval, non-ASCII text included.
requirements: [HASH-2]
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
      approver: {id: "user:finance-lead", role: "Trésorerie"}
      approved_at: "2026-06-15T14:21:08Z"
      context: "geprüft"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 3
