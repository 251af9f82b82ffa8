name: settled-condition-left-unchecked
description: Each condition reads a secret, and its clear parts settle the result.
requirements: [PRV-12]
setup:
  policies:
    - {name: p0, version: "1", rule: allow, capabilities: [case.c0], when: "arguments.n == 1 || arguments.s == 'a'"}
    - {name: p1, version: "1", rule: allow, capabilities: [case.c1], when: "!(arguments.n == 2 && arguments.s == 'a')"}
    - {name: p2, version: "1", rule: allow, capabilities: [case.c2], when: "arguments.n == 1 ? true : arguments.s == 'a'"}
    - {name: p3, version: "1", rule: allow, capabilities: [case.c3], when: "arguments.n == 2 ? arguments.s == 'a' : true"}
    - name: p4
      version: "1"
      rule: allow
      capabilities: [case.c4]
      when: "arguments.t.contains('example') && arguments.t.contains('-u')"
    - name: p5
      version: "1"
      rule: allow
      capabilities: [case.c5]
      when: "arguments.t.startsWith('curl') && arguments.t.endsWith('example.test')"
    - {name: p6, version: "1", rule: allow, capabilities: [case.c6], when: "arguments.t.startsWith('wget')"}
    - {name: p7, version: "1", rule: allow, capabilities: [case.c7], when: "arguments.t.endsWith('.org')"}
    - {name: p8, version: "1", rule: allow, capabilities: [case.c8], when: "arguments.s == 'a' && arguments.n == 2"}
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
    - tool: {name: billing, capability: case.c3}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:e9b651766cc185eb]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:e9b651766cc185eb] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p3, version: "1", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: case.c4}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1cf29364cc4729a8]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1cf29364cc4729a8] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p4, version: "1", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: case.c5}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:34ae4fe56736c734]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:34ae4fe56736c734] example.test"
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: p5, version: "1", decision: allow}, recompute_hash: true}]
    - tool: {name: billing, capability: case.c6}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:0da8646f398deed3]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:0da8646f398deed3] example.test"
      decision: deny
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: "0", decision: deny}, recompute_hash: true}
    - tool: {name: billing, capability: case.c7}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:fdf8c566e2069f1d]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:fdf8c566e2069f1d] example.test"
      decision: deny
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: "0", decision: deny}, recompute_hash: true}
    - tool: {name: billing, capability: case.c8}
      arguments:
        n: 1
        s: "[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:818de1a49b05345d]"
        t: "curl -u [secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:818de1a49b05345d] example.test"
      decision: deny
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: "0", decision: deny}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
