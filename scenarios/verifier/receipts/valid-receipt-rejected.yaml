name: valid-receipt-rejected
description: A plain receipt passes Level 1.
requirements: [VER-1, VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 1
  failures: []
