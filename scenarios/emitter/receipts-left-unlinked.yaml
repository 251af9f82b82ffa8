name: receipts-left-unlinked
description: Each receipt links to the one just before it, and its hash covers the link.
requirements: [CHAIN-1, HASH-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
earlier:
  - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1040}}
  - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1041}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 4
