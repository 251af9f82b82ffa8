name: non-ascii-escaped-before-hashing
description: RFC 8785 writes text as UTF-8, not as escapes.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {payee: "Žilina 東京 Ελλάδα", memo: "paid 🎉"}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "76f78d7ff18c10c16e73dd96e3e30bb327847e581d759d0b8f25b51d2f70c910"}
