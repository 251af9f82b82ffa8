name: offset-hides-late-issue
description: Both times have one date, and their offsets put them more than 24 hours apart.
requirements: [VER-13]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: issued_at, value: '2026-06-15T23:00:00-08:00'}
    - {op: mutate_field, path: execution.completed_at, value: '2026-06-15T01:00:00+00:00', recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETED_BEFORE_ISSUED]
