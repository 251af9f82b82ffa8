name: two-sets-excuse-passed-over-policy
description: In both recorded sets, an earlier policy matches first.
requirements: [FMT-8]
setup:
  policies:
    - {name: barred, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents == 1}
    - {name: held, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents == 1}
    - {name: odd, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents == 3}
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents != 7, limit: {field: cents, max: 50}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 1}
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
  ledger: {records: [{policies: [barred, refunds]}, {policies: [held, odd, refunds]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
