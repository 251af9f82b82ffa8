name: first-receipt-claims-a-prior
description: The first receipt of a chain has no link.
requirements: [CHAIN-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 4
