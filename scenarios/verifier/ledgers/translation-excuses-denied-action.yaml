name: translation-excuses-denied-action
description: A receipt claims to be translated, and says itself that a denied action ran.
requirements: [LOG-9, VER-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: provenance, value: {receipt_id: inferred}}
        - {op: mutate_field, path: policy, value: {name: vendor, version: "1", decision: deny}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_DENY_EXECUTED]
