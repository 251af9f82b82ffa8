name: lower-case-t-hides-date-after-anchor
description: The last receipt's time sorts last as text, and the first receipt is the one that is too late.
requirements: [ANC-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-15t14:23:08Z", recompute_hash: true}]
  ledger: {records: [{}], anchors: [{by: a}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
