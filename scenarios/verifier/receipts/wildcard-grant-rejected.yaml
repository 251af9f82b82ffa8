name: wildcard-grant-rejected
description: The policy covers the capability through a star.
requirements: [COND-1, ERR-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: ["payments.*"]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
