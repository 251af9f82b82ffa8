name: fraction-hides-late-receipt
description: As text, the time that is just in time sorts before the one that is half a second too early.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T14:23:08.5Z", recompute_hash: true}]
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T14:23:07.5Z", recompute_hash: true}]
  ledger: {records: [{}], anchors: [{by: a, size: 2, seconds: 900}, {by: a, seconds: 901}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
