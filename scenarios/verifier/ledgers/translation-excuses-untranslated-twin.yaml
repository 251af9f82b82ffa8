name: translation-excuses-untranslated-twin
description: Two actions name a policy that only a later set has, and just the first is translated.
requirements: [FMT-8, LOG-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {receipt_id: inferred}, recompute_hash: true}]
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{after: 2}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
