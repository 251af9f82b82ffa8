name: chain-skips-denials
description: A denial is a link in the chain like any other.
requirements: [CHAIN-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
earlier:
  - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  - {tool: {name: billing, capability: payments.payout}, arguments: {order: A-1042, cents: 2500}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 4
