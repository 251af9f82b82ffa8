name: invalid-receipt-ends-the-check
description: One anchored receipt breaks the schema, and the next is dated after the anchor.
requirements: [ANC-7, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: target.environment, value: moon, recompute_hash: true}]
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger: {anchors: [{by: a}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR, SCHEMA_INVALID]
