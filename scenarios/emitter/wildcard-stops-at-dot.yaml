name: wildcard-stops-at-dot
description: A star spans dots.
requirements: [COND-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: ["payments.*"]}
action:
  tool: {name: billing, capability: payments.refund.bulk}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
