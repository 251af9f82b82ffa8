name: backdated-completion-accepted
description: The action is said to have ended a month before its receipt.
requirements: [VER-13]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: execution.completed_at, value: "2026-05-15T14:23:08Z", recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETED_BEFORE_ISSUED]
