name: receipt-a-second-late-rejected
description: Writing the receipt just after the action is the usual order.
requirements: [ERR-3]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: issued_at, value: "2026-06-15T14:23:09Z", recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
