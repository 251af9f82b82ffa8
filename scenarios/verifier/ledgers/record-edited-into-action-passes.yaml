name: record-edited-into-action-passes
description: A record's line was edited under its signed hash, so that it reads as an action.
requirements: [LED-6, VER-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper:
    - {op: edit_line, line: 1, inject: [{op: mutate_field, path: tool.capability, value: payments.refund}]}
expect:
  conformance_level: 4
  verdict: failed
  failures_must_include: [LEVEL_3_RECEIPT_HASH_MISMATCH]
