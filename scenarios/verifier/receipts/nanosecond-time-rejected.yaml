name: nanosecond-time-rejected
description: A time may have nine fractional digits.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: execution.completed_at
      value: "2026-06-15T14:23:08.123456789Z"
      recompute_hash: true
expect:
  conformance_level: 4
  failures: []
