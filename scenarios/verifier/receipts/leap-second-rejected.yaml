name: leap-second-rejected
description: RFC 3339 allows the 60th second at the end of a UTC day.
requirements: [ERR-13, VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  clock: "2016-12-31T23:59:60Z"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
