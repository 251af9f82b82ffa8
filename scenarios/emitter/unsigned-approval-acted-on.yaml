name: unsigned-approval-acted-on
description: The policy gives the approver a key, and the approval is only claimed.
requirements: [SIG-7]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers:
        - id: user:finance-lead
          keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILR+T9UUZ6iwu27sIw4htYnJoDjZ/CO8hP+Sco6OiiNZ]
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:21:08Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: require-approval
  conformance_level: 4
