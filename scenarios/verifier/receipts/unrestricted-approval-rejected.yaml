name: unrestricted-approval-rejected
description: The policy lists no approvers and sets no age, so any earlier approval will do.
requirements: [VER-1, VER-11, VER-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund]}
  approvals:
    - {capability: payments.refund, approver: {id: "user:on-call"}, approved_at: "2024-02-29T09:00:00Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
