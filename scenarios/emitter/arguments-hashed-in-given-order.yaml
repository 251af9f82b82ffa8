name: arguments-hashed-in-given-order
description: Members are sorted before hashing, and the receipt's own hash holds.
requirements: [HASH-1, HASH-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: a1ca4b7ae39a12085da25129c1128350f07d9b5e904b4c3b99cbad3c1ac78501}
