name: dot-in-pattern-matches-anything
description: A pattern is not a regular expression, so its dot is only a dot.
requirements: [COND-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: ["payments.*"]}
action:
  tool: {name: billing, capability: paymentsx.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
