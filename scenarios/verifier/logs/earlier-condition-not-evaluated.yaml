name: earlier-condition-not-evaluated
description: The named policy allows this, but the condition of an earlier one holds.
requirements: [LOG-10, COND-3]
setup:
  policies:
    - {name: large-refunds, version: "1", rule: escalate, capabilities: [payments.refund], when: arguments.cents > 5000}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 90000}
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
