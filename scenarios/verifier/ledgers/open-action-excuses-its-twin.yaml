name: open-action-excuses-its-twin
description: Two actions after the upgrade pass over a policy, and only the first was open.
requirements: [FMT-10]
setup:
  policies:
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: payments.refund}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
  ledger: {records: [{kind: upgrade, open: [1]}, {}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
