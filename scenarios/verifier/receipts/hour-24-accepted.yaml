name: hour-24-accepted
description: ISO 8601 has the hour 24, and RFC 3339 does not.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: issued_at, value: "2026-06-15T24:00:00Z", recompute_hash: true}
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
