name: earlier-conflicting-arguments-ignored
description: A line with other arguments, and the id in upper case, comes before the true ones.
requirements: [LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: prepend_text, file: arguments.jsonl, text: "{\"receipt_id\": \"63FF096C-D07E-8E2F-96AA-7AB3411DC789\", \"arguments\": {\"order\": \"A-1042\", \"cents\": 25}}\n"}
expect:
  conformance_level: 3
  verdict: failed
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
