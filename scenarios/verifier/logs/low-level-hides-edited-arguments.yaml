name: low-level-hides-edited-arguments
description: Asking for Level 1 does not turn off a check that the input allows.
requirements: [LOG-13]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: replace_text, file: arguments.jsonl, find: A-1043, with: A-9999}
level: 3
expect:
  conformance_level: 1
  verdict: failed
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
