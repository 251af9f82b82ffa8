name: replayed-id-hides-in-upper-case
description: A UUID in capitals is the same UUID.
requirements: [ERR-14, VER-7]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  seed_receipt_id: "019ECBA4-51C0-7D2E-9B41-6F0C3A7E85D2"
  prior_receipt_ids: ["019ecba4-51c0-7d2e-9b41-6f0c3a7e85d2"]
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: [LEVEL_4_RECEIPT_ID_REPLAY]
