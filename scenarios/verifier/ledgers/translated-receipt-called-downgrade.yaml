name: translated-receipt-called-downgrade
description: A translated receipt names its source's policy, which the ledger does not store.
requirements: [LOG-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: provenance, value: {receipt_id: inferred}}
        - {op: mutate_field, path: policy, value: {name: vendor, version: "1", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
