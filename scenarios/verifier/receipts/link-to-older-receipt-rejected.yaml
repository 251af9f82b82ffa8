name: link-to-older-receipt-rejected
description: The link skips the newest known receipt, as a second worker's would.
requirements: [CHAIN-3]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
  prior_receipt_hashes:
    "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3": "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
    "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d2": "8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d8d"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: prior_receipt
      value:
        receipt_id: "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3"
        receipt_hash: "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
      recompute_hash: true
expect:
  conformance_level: 4
  failures: []
