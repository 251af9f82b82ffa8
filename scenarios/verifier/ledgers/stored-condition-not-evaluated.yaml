name: stored-condition-not-evaluated
description: A signed receipt claims an allow from a stored policy whose condition is false.
requirements: [LED-4, COND-3]
setup:
  policies:
    - name: small-refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: "arguments.cents < 1000"
    - {name: refunds, version: "3", rule: escalate, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy, value: {name: small-refunds, version: "3", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
