name: edited-arguments-file-unnoticed
description: An order number in the arguments file is changed.
requirements: [LOG-1, VER-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: replace_text, file: arguments.jsonl, find: A-1043, with: A-9999}
expect:
  conformance_level: 3
  verdict: failed
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
