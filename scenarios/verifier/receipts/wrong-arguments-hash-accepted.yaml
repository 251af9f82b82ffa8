name: wrong-arguments-hash-accepted
description: The hash differs in its last digit only, and the receipt was rehashed around it.
requirements: [VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: tamper_arguments_hash, recompute_hash: true}]
expect:
  conformance_level: 3
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
