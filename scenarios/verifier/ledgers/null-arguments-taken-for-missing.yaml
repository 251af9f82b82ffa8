name: null-arguments-taken-for-missing
description: The arguments are null, and a recorded condition denies just that.
requirements: [FMT-8]
setup:
  policies:
    - {name: empty, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments == null"}
    - {name: refunds, version: "1", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: agent, capability: payments.refund}
      decision: allow
      inject:
        - {op: mutate_field, path: arguments_hash, value: "74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b"}
        - {op: mutate_field, path: policy, value: {name: refunds, version: "1", decision: allow}, recompute_hash: true}
  ledger: {records: [{}]}
  tamper:
    - {op: replace_text, file: arguments.jsonl, find: '"arguments":{}', with: '"arguments":null'}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
