name: int-added-to-double-accepted
description: CEL has no sum of an int and a double, so the condition fails and the policy denies.
requirements: [COND-4, COND-7, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.cents + arguments.fee < 100
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 7, fee: 0.5}
  inject:
    - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
