name: link-left-out-of-hash
description: A link is added with no rehash.
requirements: [CHAIN-2, VER-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: prior_receipt
      value:
        receipt_id: "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3"
        receipt_hash: "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
expect:
  conformance_level: 3
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
