name: overflow-in-condition-accepted
description: A product beyond 64 bits is an error, and not a large or a wrapped number.
requirements: [COND-3, COND-4, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        arguments.cents * arguments.cents != 1
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 4000000000}
  inject:
    - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
