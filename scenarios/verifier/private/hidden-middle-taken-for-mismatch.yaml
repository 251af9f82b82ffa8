name: hidden-middle-taken-for-mismatch
description: The clear pieces leave each test open.
requirements: [PRV-12]
setup:
  policies:
    - {name: p0, version: "1", rule: allow, capabilities: [case.c0], when: "arguments.t.startsWith('curl -u ann')"}
    - {name: p1, version: "1", rule: allow, capabilities: [case.c1], when: "arguments.t.endsWith('x example.test')"}
    - {name: p2, version: "1", rule: allow, capabilities: [case.c2], when: "arguments.t.contains('ann')"}
log:
  actions:
    - tool: {name: billing, capability: case.c0}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p0, version: "1", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: case.c1}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:5060eddc71eeb39a]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:5060eddc71eeb39a] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p1, version: "1", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: case.c2}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c79ac37cbcec17b1]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c79ac37cbcec17b1] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p2, version: "1", decision: allow}, recompute_hash: true}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
