name: higher-level-enforced-unasked
description: A wrong hash is no failure when only Level 2 is asked for.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: tamper_receipt_hash}]
expect:
  conformance_level: 2
  failures: []
