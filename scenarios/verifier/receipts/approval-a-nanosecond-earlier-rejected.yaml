name: approval-a-nanosecond-earlier-rejected
description: >
  The approval is one nanosecond before the end. A clock of milliseconds takes the two for one instant.
requirements: [ERR-17, ERR-7]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], approval_max_age_seconds: 600}
  clock: "2026-06-15T14:23:08.000000002Z"
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:23:08.000000001Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 2500}
expect:
  conformance_level: 4
  failures: []
