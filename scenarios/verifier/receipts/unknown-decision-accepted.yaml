name: unknown-decision-accepted
description: A decision is one of four words.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: policy.decision, value: permit, recompute_hash: true}]
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
