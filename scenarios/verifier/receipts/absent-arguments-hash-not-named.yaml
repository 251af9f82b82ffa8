name: absent-arguments-hash-not-named
description: Without this hash the arguments could be anything.
requirements: [VER-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: omit_field, path: arguments_hash, recompute_hash: true}]
expect:
  conformance_level: 3
  failures: [SCHEMA_INVALID, LEVEL_3_ARGUMENTS_HASH_REQUIRED]
