name: unlinked-receipt-rejected
description: A receipt may start a chain of its own.
requirements: [CHAIN-3]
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
expect:
  conformance_level: 4
  failures: []
