name: allowed-late-import-spoils-verdict
description: The trust file allows late imports.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {receipt_id: inferred}, recompute_hash: true}]
      seconds: -9000
  ledger:
    records: [{}]
    trust: []
    anchors: [{by: a}]
    trust_file: {keys: [{key: holder, owner: Payments}], allow_late_imports: true, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
