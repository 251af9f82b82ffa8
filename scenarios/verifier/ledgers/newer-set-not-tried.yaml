name: newer-set-not-tried
description: Once a set without the condition is recorded, an action may pass over it.
requirements: [FMT-8]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 9000}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
  ledger: {records: [{}, {after: 1, policies: [refunds]}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
