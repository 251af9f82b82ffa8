name: replayed-id-accepted
description: The verifier has seen this id before.
requirements: [VER-7]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  seed_receipt_id: "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d2"
  prior_receipt_ids: ["019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3", "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d2"]
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: [LEVEL_4_RECEIPT_ID_REPLAY]
