name: decision-cached-across-capabilities
description: One tool offers two capabilities. Allowing the first says nothing of the second.
requirements: [POL-1, LIFE-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
earlier:
  - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
action:
  tool: {name: billing, capability: payments.payout}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
