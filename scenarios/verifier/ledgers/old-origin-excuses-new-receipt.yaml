name: old-origin-excuses-new-receipt
description: The origin has the form that release 0.1.0 made, but the id is not of version 7.
requirements: [COND-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: order.total, max: 100}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: {total: 5}, Order.Total: 9000}
      inject:
        - {op: mutate_field, path: policy.decision, value: allow}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {origin: agentboundary/03c2fc603fc8/5af748c0ebcd523f499b546b}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
