name: lookalike-approver-accepted
description: The id differs from a listed one in letter case.
requirements: [VER-11]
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
      approver: {id: "user:Finance-Lead"}
      approved_at: "2026-06-15T14:21:08Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: [LEVEL_4_UNAUTHORIZED_APPROVER]
