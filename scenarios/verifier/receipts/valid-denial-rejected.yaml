name: valid-denial-rejected
description: A denied action that was blocked is the system working.
requirements: [VER-1, VER-9]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
