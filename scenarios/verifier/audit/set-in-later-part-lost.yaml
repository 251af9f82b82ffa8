name: set-in-later-part-lost
description: The action in the first part passes over a policy, as only a set in the second part allows.
requirements: [FMT-8, STO-6, LED-19]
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
  ledger: {records: [{}, {after: 1, policies: [refunds]}], more: [[1, 3]]}
  tamper:
    - {op: keep_lines, line: 4, with_line: 4}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
