name: one-offset-hides-late-issue
description: Both times have one date, and only the earlier is in UTC. They are more than 24 hours apart.
requirements: [VER-13, LOG-1]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject:
        - {op: mutate_field, path: issued_at, value: '2026-06-15T23:00:00-08:00'}
        - {op: mutate_field, path: execution.completed_at, value: '2026-06-15T01:00:00Z', recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_COMPLETED_BEFORE_ISSUED]
