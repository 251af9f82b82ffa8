name: newer-set-with-secret-not-tried
description: The older set rules the decision out. In the newer one it depends on a secret.
requirements: [PRV-12, FMT-8]
setup:
  policies:
    - {name: small, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents == 1"}
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.email == 'ann@example.test'"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 1, email: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
  ledger: {records: [{policies: [small, refunds]}, {policies: [barred, refunds]}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
