name: unlisted-approvers-mean-nobody
description: A policy that lists no approvers accepts anyone's approval.
requirements: [APR-1, LIFE-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund]}
  approvals:
    - {capability: payments.refund, approver: {id: "user:on-call"}, approved_at: "2026-06-15T14:21:08Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
