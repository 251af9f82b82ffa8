name: absent-receipt-hash-not-named
description: Without this hash no edit would show.
requirements: [VER-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: omit_field, path: receipt_hash}]
expect:
  conformance_level: 3
  failures: [SCHEMA_INVALID, LEVEL_3_RECEIPT_HASH_REQUIRED]
