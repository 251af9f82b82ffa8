name: secret-leaves-clear-decision-unchecked
description: Each action has a secret, whose value its condition does not read.
requirements: [PRV-6]
setup:
  policies:
    - {name: p0, version: '1', rule: allow, capabilities: [case.c0], when: 'arguments.n == 1 && arguments.map.n == 1 && arguments[''list''][0] == 1'}
    - {name: p1, version: '1', rule: allow, capabilities: [case.c1], when: arguments.n == 2 && capability != ''}
    - {name: p2, version: '1', rule: allow, capabilities: [case.c2], when: arguments.n}
    - {name: p3, version: '1', rule: allow, capabilities: [case.c3], when: 'arguments.map.absent == 1 || arguments.list[2] == 1 || arguments.n.a == 1'}
    - name: p4
      version: '1'
      rule: allow
      capabilities: [case.c4]
      when: has(arguments.s) && size(arguments.list) == 2 && arguments.map.size() == 2 && 's' in arguments.map && 1 in arguments.clear
    - name: p5
      version: '1'
      rule: allow
      capabilities: [case.c5]
      when: 'arguments.rows.all(r, r.n == 1) && arguments.rows.exists(r, has(r.s)) && arguments.rows.exists_one(r, r.n == 1)'
    - name: p6
      version: '1'
      rule: allow
      capabilities: [case.c6]
      when: 'arguments.rows.map(r, r.n) == [1] && size(arguments.rows.filter(r, r.n == 1)) == 1 && [1].all(x, x == arguments.n)'
    - {name: p7, version: '1', rule: allow, capabilities: [case.c7], when: 'arguments.map.all(k, k.startsWith(''n'') || k == ''s'')'}
log:
  actions:
    - tool: {name: billing, capability: case.c0}
      arguments:
        n: 1
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]']
        map: {n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p0, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c1}
      arguments:
        n: 1
        s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:5060eddc71eeb39a]'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c2}
      arguments:
        n: 1
        s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c79ac37cbcec17b1]'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p2, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c3}
      arguments:
        n: 1
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:e9b651766cc185eb]']
        map: {n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:e9b651766cc185eb]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p3, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c4}
      arguments:
        s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1cf29364cc4729a8]'
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1cf29364cc4729a8]']
        map: {n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1cf29364cc4729a8]'}
        clear: [1]
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p4, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c5}
      arguments:
        rows: [{n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:34ae4fe56736c734]'}]
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p5, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c6}
      arguments:
        n: 1
        rows: [{n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:0da8646f398deed3]'}]
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p6, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c7}
      arguments:
        map: {n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:fdf8c566e2069f1d]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p7, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
