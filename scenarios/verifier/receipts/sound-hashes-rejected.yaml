name: sound-hashes-rejected
description: Both hashes are present and right.
requirements: [VER-1, VER-4, VER-5, VER-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 3
  failures: []
