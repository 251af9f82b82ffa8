name: invalid-receipt-in-shorter-copy-unnoticed
description: The shorter of two copies has a receipt that breaks the schema, under its signed hash.
requirements: [LED-22, LED-23, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {}
  tamper:
    - {op: copy_ledger, size: 1}
    - op: edit_line
      file: inner/receipts.jsonl
      line: 1
      inject: [{op: mutate_field, path: target.environment, value: moon}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [SCHEMA_INVALID]
