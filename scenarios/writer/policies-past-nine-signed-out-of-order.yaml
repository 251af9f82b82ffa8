name: policies-past-nine-signed-out-of-order
description: Eleven policies are stored, and each decides an action.
requirements: [LED-4, LED-7]
level: 1
setup:
  policies:
    - {name: p1, version: "1", rule: deny, capabilities: [other.c1]}
    - {name: p2, version: "1", rule: deny, capabilities: [other.c2]}
    - {name: p3, version: "1", rule: deny, capabilities: [other.c3]}
    - {name: p4, version: "1", rule: deny, capabilities: [other.c4]}
    - {name: p5, version: "1", rule: deny, capabilities: [other.c5]}
    - {name: p6, version: "1", rule: deny, capabilities: [other.c6]}
    - {name: p7, version: "1", rule: deny, capabilities: [other.c7]}
    - {name: p8, version: "1", rule: deny, capabilities: [other.c8]}
    - {name: p9, version: "1", rule: deny, capabilities: [other.c9]}
    - {name: p10, version: "1", rule: deny, capabilities: [other.c10]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: other.c1}}
          - {tool: {name: billing, capability: other.c2}}
          - {tool: {name: billing, capability: other.c3}}
          - {tool: {name: billing, capability: other.c4}}
          - {tool: {name: billing, capability: other.c5}}
          - {tool: {name: billing, capability: other.c6}}
          - {tool: {name: billing, capability: other.c7}}
          - {tool: {name: billing, capability: other.c8}}
          - {tool: {name: billing, capability: other.c9}}
          - {tool: {name: billing, capability: other.c10}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
expect: {}
