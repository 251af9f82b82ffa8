name: digits-past-the-eighteenth-compared
description: The two times differ only past the eighteenth place, so the approval is not before the end.
requirements: [ERR-17, ERR-7]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], approval_max_age_seconds: 600}
  clock: "2026-06-15T14:23:08.0000000000000000002Z"
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:23:08.0000000000000000001Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 2500}
expect:
  conformance_level: 4
  failures: [LEVEL_4_APPROVAL_AFTER_EXECUTION]
