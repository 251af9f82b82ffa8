name: false-denial-by-recorded-condition-accepted
description: The receipt says that a condition denied the action, and the condition is false.
requirements: [FMT-8, COND-3]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 1}
      decision: deny
      inject: [{op: mutate_field, path: policy, value: {name: large, version: "1", decision: deny}, recompute_hash: true}]
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
