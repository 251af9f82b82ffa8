name: unanchored-late-import-crashes
description: An import follows the last anchor.
requirements: [ANC-6, ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {receipt_id: inferred}, recompute_hash: true}]
  ledger: {records: [{}], anchors: [{by: a, size: 2, seconds: 901}], anchored_within: 1000, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
