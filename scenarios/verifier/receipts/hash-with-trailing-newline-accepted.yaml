name: hash-with-trailing-newline-accepted
description: In many regular-expression engines, $ also matches before a final line feed.
requirements: [ERR-13, VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: arguments_hash
      value: "a1ca4b7ae39a12085da25129c1128350f07d9b5e904b4c3b99cbad3c1ac78501\n"
      recompute_hash: true
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
