name: slow-approved-action-called-late
description: An approved action is let through, and ends an hour later.
requirements: [ANC-8, ANC-9]
setup:
  approvals: [{capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T14:21:08Z"}]
  policies:
    - {name: refunds, version: "1", rule: require-approval, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      seconds: 3600
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T14:23:08Z", recompute_hash: true}]
  ledger:
    records: [{}]
    anchors: [{by: a, size: 1, seconds: 60}, {by: a, size: 1, seconds: 3000}, {by: a, seconds: 3660}]
    anchored_within: 60
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
