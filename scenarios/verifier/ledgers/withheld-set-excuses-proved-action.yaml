name: withheld-set-excuses-proved-action
description: The proof leaves out the content of a set that it does not need, and its action passes over a condition.
requirements: [FMT-8, FMT-12, LED-20]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 9000}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
  ledger: {records: [{policies: [payouts]}, {}], proof: {line: 3}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
