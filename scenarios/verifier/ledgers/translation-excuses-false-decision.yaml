name: translation-excuses-false-decision
description: A receipt claims to be translated, and its stored policy gives another decision.
requirements: [LOG-9, ERR-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: provenance, value: {receipt_id: inferred}}
        - {op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
