name: producers-refusal-name-lets-action-run
description: A receipt that allows an action borrows the name of a refusal.
requirements: [LOG-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.unreadable, version: "1", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
