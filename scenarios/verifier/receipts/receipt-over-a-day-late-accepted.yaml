name: receipt-over-a-day-late-accepted
description: The gap is 24 hours and one second.
requirements: [ERR-3, VER-13]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: execution.completed_at, value: "2026-06-14T14:23:07Z", recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETED_BEFORE_ISSUED]
