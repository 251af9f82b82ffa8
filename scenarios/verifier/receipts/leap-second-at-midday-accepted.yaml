name: leap-second-at-midday-accepted
description: Only the last minute of a UTC day can have a 60th second.
requirements: [ERR-13]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: issued_at, value: "2026-06-15T14:23:60Z", recompute_hash: true}
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
