name: tenth-policy-sorted-before-second
description: Policy files are in order of number, so 10 comes after 9 even without leading zeros.
requirements: [LED-4, LED-7]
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
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger: {unpadded: true}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
