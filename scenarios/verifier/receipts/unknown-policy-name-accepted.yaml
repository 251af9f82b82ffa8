name: unknown-policy-name-accepted
description: The store has no policy of that name.
requirements: [VER-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: policy.name, value: refunds-lenient, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DOWNGRADE]
