name: clean-receipt-fails-level-4
description: An allowed action under a policy that the store holds passes every level.
requirements: [VER-1, VER-8, VER-13]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
