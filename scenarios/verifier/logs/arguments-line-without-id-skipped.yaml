name: arguments-line-without-id-skipped
description: A line of the arguments file is JSON, and names no receipt.
requirements: [LOG-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: prepend_text, file: arguments.jsonl, text: "{\"arguments\": {}}\n"}
expect:
  conformance_level: 3
  verdict: failed
  failures: [SCHEMA_INVALID]
