name: late-import-spoils-verdict
description: The late receipts were imported or interrupted, so neither their lateness nor their wait counts.
requirements: [ANC-8, ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {receipt_id: inferred}, recompute_hash: true}]
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
    - tool: {name: billing, capability: payments.refund}
      fails_with: outcome-unknown
      inject: [{op: mutate_field, path: provenance, value: {issued_at: inferred}, recompute_hash: true}]
  ledger:
    records: [{}]
    anchored_within: 60
    anchors: [{by: a, size: 2}, {by: a, size: 2, seconds: 901}, {by: a, seconds: 902}]
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
