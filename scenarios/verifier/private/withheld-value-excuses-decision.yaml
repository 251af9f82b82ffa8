name: withheld-value-excuses-decision
description: The opening is withheld, and the values in clear disprove the decision.
requirements: [PRV-6]
setup:
  policies:
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 90000
        email: "[sealed:8cd4612aa0f2deddc3cf29427c1a30988fa409e23c4a06dee48c3a9c23ea45a0:fa0cc6a39195a50e]"
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
