name: allow-over-limit-accepted
description: On these arguments the policy escalates, yet the receipt says allow.
requirements: [COND-2, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: cents, max: 1000}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
