name: false-allow-accepted
description: The receipt says allow, but the policy that it names denies.
requirements: [ERR-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
