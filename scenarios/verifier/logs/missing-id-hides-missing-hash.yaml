name: missing-id-hides-missing-hash
description: The receipt lacks its id as well as its hash.
requirements: [VER-4, LOG-1]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, inject: [{op: omit_field, path: receipt_id}, {op: omit_field, path: receipt_hash}]}
  tamper: [{op: remove_file, file: arguments.jsonl}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [SCHEMA_INVALID, LEVEL_3_RECEIPT_HASH_REQUIRED]
