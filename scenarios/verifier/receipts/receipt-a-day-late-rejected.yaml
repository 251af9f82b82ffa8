name: receipt-a-day-late-rejected
description: The gap is exactly 24 hours.
requirements: [ERR-3]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: execution.completed_at, value: "2026-06-14T14:23:08Z", recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
