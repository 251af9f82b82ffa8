name: secret-explains-denial-behind-earlier-condition
description: An earlier condition holds on clear values, so the later one never read the secret.
requirements: [PRV-12, FMT-8]
setup:
  policies:
    - {name: small, version: "1", rule: allow, capabilities: [payments.refund], when: "arguments.cents == 1"}
    - {name: known, version: "1", rule: allow, capabilities: [payments.refund], when: "arguments.email == 'ann@example.test'"}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 1, email: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"}
      decision: deny
      inject: [{op: mutate_field, path: policy, value: {name: known, version: "1", decision: deny}, recompute_hash: true}]
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
