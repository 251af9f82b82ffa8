name: leaf-taken-from-recomputed-hash
description: Only the stated hash is changed. A leaf is the stated hash, so the root no longer fits.
requirements: [LED-6, LED-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {}
  tamper:
    - {op: edit_line, line: 2, inject: [{op: tamper_receipt_hash}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_ROOT_MISMATCH, LEVEL_3_RECEIPT_HASH_MISMATCH]
