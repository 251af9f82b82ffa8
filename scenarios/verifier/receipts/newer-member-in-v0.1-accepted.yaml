name: newer-member-in-v0.1-accepted
description: The version selects the schema, and v0.1 has no provenance.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: provenance, value: {}, recompute_hash: true}]
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
