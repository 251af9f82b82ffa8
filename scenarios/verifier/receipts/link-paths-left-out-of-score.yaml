name: link-paths-left-out-of-score
description: With its link the receipt has 20 leaves, and those two earn 4 points of 40.
requirements: [ERR-10]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
  prior_receipt_hashes:
    "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3": "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: prior_receipt
      value:
        receipt_id: "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3"
        receipt_hash: "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
    - op: mutate_field
      path: provenance
      value: {prior_receipt.receipt_id: observed, prior_receipt.receipt_hash: observed}
    - {op: mutate_field, path: completeness_score, value: 0.1, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
