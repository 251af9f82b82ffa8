name: copied-marker-taken-for-sealed
description: The argument is the marker of another receipt, so it is plain text, which the policy denies.
requirements: [PRV-2]
setup:
  policies:
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.email.startsWith('[')"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 2500
        email: "[sealed:8cd4612aa0f2deddc3cf29427c1a30988fa409e23c4a06dee48c3a9c23ea45a0:f1d80953094705e0]"
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
