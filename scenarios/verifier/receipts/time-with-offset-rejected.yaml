name: time-with-offset-rejected
description: A time may carry an offset in place of Z.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T20:08:08+05:45", recompute_hash: true}]
expect:
  conformance_level: 1
  failures: []
