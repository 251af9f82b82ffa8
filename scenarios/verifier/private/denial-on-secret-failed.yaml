name: denial-on-secret-failed
description: The condition is false whatever the secret is, but a long secret may have passed the bound on work.
requirements: [PRV-12, COND-4]
setup:
  policies:
    - {name: p0, version: "1", rule: allow, capabilities: [case.c0], when: "arguments.s.matches('a') && false"}
log:
  actions:
    - tool: {name: billing, capability: case.c0}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193] example.test"
      decision: deny
      inject: [{op: mutate_field, path: policy, value: {name: p0, version: "1", decision: deny}, recompute_hash: true}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
