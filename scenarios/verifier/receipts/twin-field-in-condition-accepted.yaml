name: twin-field-in-condition-accepted
description: The arguments hold the selected name in two cases, so the policy had to deny.
requirements: [COND-8, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.cents < 100
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 7, Cents: 90000}
  inject:
    - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
