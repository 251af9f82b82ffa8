name: other-json-line-skipped
description: A line that is JSON but no receipt is a failure, not noise.
requirements: [LOG-1, VER-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: append_text, text: "[]\n"}
expect:
  conformance_level: 1
  verdict: failed
  failures: [SCHEMA_INVALID]
