name: edit-in-zipped-folder-unnoticed
description: The files lie below a top-level folder, and the arguments among them were edited.
requirements: [LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {archive: {prefix: evidence/}}
  tamper:
    - {op: replace_text, file: arguments.jsonl, find: A-1043, with: A-9999}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
