name: wrong-receipt-hash-accepted
description: The hash differs in its last digit only.
requirements: [VER-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: tamper_receipt_hash}]
expect:
  conformance_level: 3
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
