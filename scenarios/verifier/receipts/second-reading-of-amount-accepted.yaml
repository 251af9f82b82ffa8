name: second-reading-of-amount-accepted
description: One reading of the field is within the limit and another is over it, so the policy had to escalate.
requirements: [COND-5, ERR-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: order.total, max: 100}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: {total: 5}, Order.Total: 9000}
  inject:
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
