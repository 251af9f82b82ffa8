name: null-optional-member-accepted
description: An optional member is absent or valid, never null.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: target.resource_id, value: null, recompute_hash: true}]
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
