name: claimed-approval-passes-users-keys
description: The policy asks for no signature, but the user knows the approver's key.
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
        - id: "user:finance-lead"
          keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILR+T9UUZ6iwu27sIw4htYnJoDjZ/CO8hP+Sco6OiiNZ]
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_UNSIGNED]
