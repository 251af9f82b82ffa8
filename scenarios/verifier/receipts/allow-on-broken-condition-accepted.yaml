name: allow-on-broken-condition-accepted
description: The condition cannot be evaluated, so the policy denied.
requirements: [COND-4, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: 'arguments.country == "DE"'
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
