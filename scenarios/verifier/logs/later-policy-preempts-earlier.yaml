name: later-policy-preempts-earlier
description: The named policy allows this, but an earlier one in the approved set denies it.
requirements: [LOG-10]
setup:
  policies:
    - {name: freeze, version: "1", rule: deny, capabilities: ["payments.*"]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
