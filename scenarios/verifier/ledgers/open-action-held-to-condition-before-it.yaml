name: open-action-held-to-condition-before-it
description: An action from before the upgrade and one that was then open both pass over a condition.
requirements: [FMT-10]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 9000}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 9000}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
  ledger: {records: [{kind: upgrade, after: 1, open: [3]}, {after: 1}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
