name: offset-hides-date-after-anchor
description: The middle receipt reads as the earliest, and in its zone is an hour after the anchor.
requirements: [ANC-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T14:23:09-01:00", recompute_hash: true}]
    - {tool: {name: billing, capability: payments.refund}, seconds: 2}
  ledger: {records: [{}], anchors: [{by: a}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
