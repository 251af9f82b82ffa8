name: any-provenance-taken-for-translation
description: The provenance has no entry for `receipt_id`, so the receipt is not translated.
requirements: [LOG-9, VER-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: provenance, value: {actor.id: inferred}}
        - {op: mutate_field, path: policy, value: {name: vendor, version: "1", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
