name: one-of-two-sets-not-tried
description: Two sets were recorded, and each decision follows from at least one of them.
requirements: [FMT-8, DEC-2]
setup:
  policies:
    - {name: barred, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents == 1}
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents != 7, limit: {field: cents, max: 50}}
    - {name: held, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents == 1}
    - {name: odd, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents == 3}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 3}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 90}}
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: '1.000000000000000001e0'}
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: escalate}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
  ledger: {records: [{policies: [barred, refunds]}, {policies: [held, odd, refunds]}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
