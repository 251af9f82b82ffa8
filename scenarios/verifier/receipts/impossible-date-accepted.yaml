name: impossible-date-accepted
description: February has no 30th day.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: issued_at, value: "2026-02-30T14:23:08Z", recompute_hash: true}]
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
