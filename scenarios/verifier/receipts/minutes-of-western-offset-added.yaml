name: minutes-of-western-offset-added
description: The offset's sign applies to its minutes too, so the action ended 23.5 hours before the receipt.
requirements: [VER-1, ERR-3]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: execution.completed_at, value: "2026-06-14T11:23:08-03:30", recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
