name: denied-action-failed-unnoticed
description: A denied call that failed was still made.
requirements: [ERR-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: execution.status, value: failure, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_DENY_EXECUTED]
