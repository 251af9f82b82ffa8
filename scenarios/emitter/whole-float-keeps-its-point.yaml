name: whole-float-keeps-its-point
description: >
  2.0 is written 2, and negative zero is written 0.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {quantity: 2.0, balance: -0.0}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "463e361e1bd84101a5ef16f39319534c7159b7c802b9f3e59b93126d38ff8a07"}
