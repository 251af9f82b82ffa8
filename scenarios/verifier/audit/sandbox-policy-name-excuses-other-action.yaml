name: sandbox-policy-name-excuses-other-action
description: A refund borrows the name of a sandbox's policy for commands.
requirements: [LOG-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy, value: {name: sandbox.commands, version: "1", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
