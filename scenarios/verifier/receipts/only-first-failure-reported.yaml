name: only-first-failure-reported
description: Two checks fail, and both are reported.
requirements: [VER-5, VER-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: tamper_arguments_hash}]
expect:
  conformance_level: 3
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH, LEVEL_3_RECEIPT_HASH_MISMATCH]
