name: secret-as-second-operand-raises-alarm
description: Each condition hands a secret, or a clear value beside one, to a test of a string.
requirements: [PRV-12]
setup:
  policies:
    - {name: p0, version: "1", rule: allow, capabilities: [case.c0], when: "'ann bob'.contains(arguments.s)"}
    - {name: p1, version: "1", rule: allow, capabilities: [case.c1], when: "arguments.t.startsWith(arguments.prefix)"}
log:
  actions:
    - tool: {name: billing, capability: case.c0}
      arguments: {s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]"}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p0, version: "1", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: case.c1}
      arguments: {prefix: curl, t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:5060eddc71eeb39a]"}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p1, version: "1", decision: allow}, recompute_hash: true}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
