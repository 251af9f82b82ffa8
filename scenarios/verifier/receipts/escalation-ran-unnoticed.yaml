name: escalation-ran-unnoticed
description: The action was escalated, and ran with no approval.
requirements: [VER-10]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: escalate, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: execution.status, value: success, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_ESCALATE_EXECUTED]
