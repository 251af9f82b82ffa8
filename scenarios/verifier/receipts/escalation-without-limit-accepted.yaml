name: escalation-without-limit-accepted
description: The policy has no limit, so it cannot have escalated.
requirements: [ERR-8]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: escalate}}
    - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
