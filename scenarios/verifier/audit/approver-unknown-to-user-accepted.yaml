name: approver-unknown-to-user-accepted
description: The policy takes any approver, but the user does not list this one.
requirements: [SIG-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], approval_max_age_seconds: 600}
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:21:08Z"}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger:
    records: [{}]
    trust: []
    trust_file:
      keys: [{key: holder, owner: Payments}]
      approvers:
        - id: "user:controller"
          keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILR+T9UUZ6iwu27sIw4htYnJoDjZ/CO8hP+Sco6OiiNZ]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_UNAUTHORIZED_APPROVER]
