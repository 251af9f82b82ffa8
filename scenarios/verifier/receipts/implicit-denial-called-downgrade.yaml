name: implicit-denial-called-downgrade
description: Every store holds implicit.deny, though no file lists it.
requirements: [VER-1, VER-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.payout}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
