name: implicit-denial-hides-recorded-condition
description: The receipt names implicit.deny, and the recorded policy's condition is true.
requirements: [FMT-8, COND-3]
setup:
  policies:
    - {name: small, version: "1", rule: allow, capabilities: [payments.refund], when: "arguments.cents < 5000"}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 1}
      decision: deny
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: "0", decision: deny}, recompute_hash: true}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
