name: approval-replay-hides-in-trailing-zeros
description: Zeros at the end of a fraction do not make another instant.
requirements: [ERR-17, ERR-6, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], approval_max_age_seconds: 600}
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:21:08.5Z"}
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:21:08.500000Z"}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_APPROVAL_REPLAY]
