name: edit-under-signed-hash-unnoticed
description: A receipt is edited and keeps its old hash, so the tree still fits.
requirements: [LED-12, VER-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {}
  tamper:
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
