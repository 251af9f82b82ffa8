name: translated-action-before-its-set-fails
description: A translated action names a policy that only a later set has.
requirements: [FMT-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {receipt_id: inferred}, recompute_hash: true}]
  ledger: {records: [{after: 1}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
