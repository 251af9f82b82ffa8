name: hidden-amount-accepted
description: The receipt claims an allow for a large amount, next to a small argument named like the limit's whole path.
requirements: [ERR-8, COND-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: request.cents, max: 5000}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {request: {cents: 90000}, request.cents: 1}
  inject:
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
