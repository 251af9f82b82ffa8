name: last-receipt-after-anchor-passes
description: Only the last receipt is dated too far after the anchor, by half a second.
requirements: [ANC-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T14:28:08.5Z", recompute_hash: true}]
  ledger: {records: [{}], anchors: [{by: a}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
