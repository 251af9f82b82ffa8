name: edit-in-shorter-copy-unnoticed
description: A receipt was edited under its signed hash, in the shorter of two copies.
requirements: [LED-22, LED-23, VER-6]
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
      inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
