name: long-decimal-over-limit-accepted
description: The receipt says allow, which only a rounded amount would get.
requirements: [DEC-1]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: amount, max: 99.99}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {amount: "99.990000000000000001e0"}
  inject:
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
