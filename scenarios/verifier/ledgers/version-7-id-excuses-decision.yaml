name: version-7-id-excuses-decision
description: The id is of version 7, but the origin is not one that release 0.1.0 made.
requirements: [COND-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: order.total, max: 100}}
  seed_receipt_id: 0192f3c4-7b1e-7a52-9c3d-5e6f7a8b9c0d
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: {total: 5}, Order.Total: 9000}
      inject:
        - {op: mutate_field, path: policy.decision, value: allow}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
