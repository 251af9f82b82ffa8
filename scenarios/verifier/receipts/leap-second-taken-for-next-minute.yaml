name: leap-second-taken-for-next-minute
description: An approval in a leap second is before an end at the start of the next minute.
requirements: [ERR-17, ERR-7]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], approval_max_age_seconds: 600}
  clock: "2017-01-01T00:00:00Z"
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2016-12-31T23:59:60.5Z"}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 2500}
expect:
  conformance_level: 4
  failures: []
