name: secret-fails-decision-that-it-explains
description: For each decision, some value of the secret would give it.
requirements: [PRV-6]
setup:
  policies:
    - {name: p0, version: '1', rule: allow, capabilities: [case.c0], when: arguments.s == 'x'}
    - {name: p1, version: '1', rule: allow, capabilities: [case.c1], when: arguments.s > 1}
    - {name: p2, version: '1', rule: allow, capabilities: [case.c2], when: '!(arguments.s == ''x'')'}
    - {name: p3, version: '1', rule: allow, capabilities: [case.c3], when: arguments.s == 'x' && true}
    - {name: p4, version: '1', rule: allow, capabilities: [case.c4], when: false || arguments.s == 'x'}
    - {name: p5, version: '1', rule: allow, capabilities: [case.c5], when: arguments.s > 1 || false}
    - {name: p6, version: '1', rule: allow, capabilities: [case.c6], when: 'arguments.s == ''x'' ? false : true'}
    - {name: p7, version: '1', rule: allow, capabilities: [case.c7], when: 'true ? arguments.s == ''x'' : false'}
    - {name: p8, version: '1', rule: allow, capabilities: [case.c8], when: 'false ? false : arguments.s == ''x'''}
    - {name: p9, version: '1', rule: allow, capabilities: [case.c9], when: '!(arguments.s > 1 ? true : false)'}
    - {name: p10, version: '1', rule: allow, capabilities: [case.c10], when: 'arguments.list[1] == ''x'''}
    - {name: p11, version: '1', rule: allow, capabilities: [case.c11], when: 'arguments.list == [1, ''x'']'}
    - {name: p12, version: '1', rule: allow, capabilities: [case.c12], when: '''x'' in arguments.list'}
    - {name: p13, version: '1', rule: allow, capabilities: [case.c13], when: 'arguments.s in {''x'': 1}'}
    - {name: p14, version: '1', rule: allow, capabilities: [case.c14], when: arguments.s in arguments.map}
    - {name: p15, version: '1', rule: allow, capabilities: [case.c15], when: has(arguments.s.a)}
    - {name: p16, version: '1', rule: allow, capabilities: [case.c16], when: arguments.s.a == 1}
    - {name: p17, version: '1', rule: allow, capabilities: [case.c17], when: size(arguments.s) == 1}
    - {name: p18, version: '1', rule: allow, capabilities: [case.c18], when: 'arguments.map[''s'' + ''''] == ''x'''}
    - {name: p19, version: '1', rule: allow, capabilities: [case.c19], when: 'arguments.rows.all(r, r.s == ''x'')'}
    - {name: p20, version: '1', rule: allow, capabilities: [case.c20], when: 'arguments.s.all(x, x == 1)'}
    - {name: p21, version: '1', rule: allow, capabilities: [case.c21], when: '(arguments.list + []).exists(x, x == ''x'')'}
    - {name: p22, version: '1', rule: allow, capabilities: [case.c22], when: '[1].all(x, arguments.s == ''x'')'}
    - {name: p23, version: '1', rule: allow, capabilities: [case.c23], when: 'arguments.list.filter(x, true) == [1, ''x'']'}
    - {name: p24, version: '1', rule: allow, capabilities: [case.c24], when: arguments.s.contains('!')}
    - {name: p25, version: '1', rule: allow, capabilities: [case.c25], when: arguments.t.contains('!')}
    - {name: p26, version: '1', rule: allow, capabilities: [case.c26], when: arguments.t.startsWith('ab!')}
    - {name: p27, version: '1', rule: allow, capabilities: [case.c27], when: arguments.t.endsWith('!ef')}
    - {name: p28, version: '1', rule: allow, capabilities: [case.c28], when: arguments.t.matches('!')}
    - {name: p29, version: '1', rule: allow, capabilities: [case.c29], when: arguments.t.contains('cd') && arguments.t.startsWith('a') && arguments.t.endsWith('f')}
    - {name: p30, version: '1', rule: allow, capabilities: [case.c30], when: arguments.t.startsWith('f') || arguments.t.endsWith('a')}
    - {name: p31, version: '1', rule: allow, capabilities: [case.c31], when: arguments.t.contains(string(1))}
    - {name: p32, version: '1', rule: allow, capabilities: [case.c32], when: '!arguments.t.startsWith(''a'')'}
    - {name: p33, version: '1', rule: allow, capabilities: [case.c33], when: '!arguments.t.contains(dyn(1))'}
    - {name: p34, version: '1', rule: allow, capabilities: [case.c34], when: arguments.n / 0 == 0 || arguments.t.startsWith('f')}
    - {name: p35, version: '1', rule: allow, capabilities: [case.c35], when: '!(arguments.t.startsWith(''f'') || arguments.n / 0 == 0)'}
    - {name: p36, version: '1', rule: allow, capabilities: [case.c36], when: 'arguments.n / 0 == 0 ? arguments.t.contains(''a'') : true'}
    - {name: p37, version: '1', rule: allow, capabilities: [case.c37], when: arguments.t.endsWith('cdef')}
    - {name: p38, version: '1', rule: allow, capabilities: [case.c38], when: arguments.t.endsWith('ef')}
    - {name: p39, version: '1', rule: allow, capabilities: [case.c39], when: capability.startsWith('case.') && arguments.n == 1 && arguments.s == 'x'}
log:
  actions:
    - tool: {name: billing, capability: case.c0}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c60ac46753c61193]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p0, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c0}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:5060eddc71eeb39a]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c1}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:c79ac37cbcec17b1]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p1, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c2}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:e9b651766cc185eb]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p2, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c2}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1cf29364cc4729a8]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c3}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:34ae4fe56736c734]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p3, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c3}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:0da8646f398deed3]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c4}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:fdf8c566e2069f1d]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p4, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c4}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:818de1a49b05345d]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c5}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:bb24ba47c3a0c632]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p5, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c6}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:4a27bb2801512607]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p6, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c6}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:6f8df47a47559e0e]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c7}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:cf371f65cb2a6194]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p7, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c8}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:f54660f516e8675c]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p8, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c9}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:8a5128e5e0fcd87b]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p9, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c10}
      arguments:
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1b16530113ca8aa3]']
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p10, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c11}
      arguments:
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:bc4e8ccfa0968307]']
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p11, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c12}
      arguments:
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:46c6608af93cb447]']
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p12, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c13}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:e3216306ec9b70d5]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p13, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c14}
      arguments:
        s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:dd07d3f102f27f57]'
        map: {n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:dd07d3f102f27f57]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p14, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c15}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:ff6040326727c606]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p15, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c16}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:550d809177243d97]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p16, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c17}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:90d1622f934af2e7]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p17, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c18}
      arguments:
        map: {n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:6795a8183c1086ed]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p18, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c19}
      arguments:
        rows: [{n: 1, s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:44701e5212ecf93d]'}]
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p19, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c20}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:a812b29c0847b984]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p20, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c21}
      arguments:
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:4cfbbbf609496841]']
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p21, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c22}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:638f80bdbe3c4f1b]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p22, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c23}
      arguments:
        list: [1, '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:245bd95fae66443d]']
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p23, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c24}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:76ce8a5ca8ef73de]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p24, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c24}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:ac1ab1a891e92a24]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c24}
      arguments: {s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:4f71ba0cf2dea133]'}
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p24, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c25}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:419751a4f81ac92d]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:419751a4f81ac92d]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p25, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c25}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:9ffc12a4c3a3d1c6]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:9ffc12a4c3a3d1c6]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c26}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:9fcdab1aeaf44923]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:9fcdab1aeaf44923]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p26, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c26}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:0d3ad3824705f80d]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:0d3ad3824705f80d]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c27}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:f67d4129844d75f9]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:f67d4129844d75f9]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p27, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c27}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:aca68bb8e8726e62]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:aca68bb8e8726e62]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c28}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:ea0f382a75495669]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:ea0f382a75495669]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p28, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c28}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1f0760432f992818]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:1f0760432f992818]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c29}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:7e4dd82a4a614b1c]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:7e4dd82a4a614b1c]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p29, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c30}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:ad786328795e3ba7]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:ad786328795e3ba7]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c31}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:eb2b68be21c336ae]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:eb2b68be21c336ae]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p31, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c32}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:01b392d892c8f787]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:01b392d892c8f787]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: implicit.deny, version: '0', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c33}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:603e567edbbf5a95]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:603e567edbbf5a95]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p33, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c34}
      arguments:
        n: 1
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:9bbab22683950fc0]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:9bbab22683950fc0]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p34, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c35}
      arguments:
        n: 1
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:59004beb4dba1cc8]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:59004beb4dba1cc8]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p35, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c36}
      arguments:
        n: 1
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:58db82309d663fcb]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:58db82309d663fcb]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p36, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: case.c37}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:622ab13b4810bd7e]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:622ab13b4810bd7e]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p37, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c38}
      arguments:
        t: 'ab[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:65e42db4ca0f3285]cd[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:65e42db4ca0f3285]ef'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p38, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: case.c39}
      arguments:
        n: 1
        s: '[secret:1a9371345139ecf6ee96e308ced65c2418d1698bd8f868b1d76eb8f97115d1a7:8cc43fe439f3da4b]'
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: p39, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
