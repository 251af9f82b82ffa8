name: translated-action-with-limit-fails
description: A translated action names a policy with a limit, which only a later set has.
requirements: [FMT-8]
setup:
  policies:
    - {name: limited, version: "1", rule: allow, capabilities: [payments.refund], limit: {field: cents, max: 5000}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {receipt_id: inferred}, recompute_hash: true}]
      arguments: {cents: 1}
  ledger: {records: [{after: 1}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
