name: bad-line-ends-the-check
description: The first line is garbage, and the last receipt is edited. Both are reported.
requirements: [LOG-1, ERR-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: edit_line, line: 3, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: prepend_text, text: "starting up...\n"}
expect:
  conformance_level: 3
  verdict: failed
  failures: [INVALID_JSON, LEVEL_3_RECEIPT_HASH_MISMATCH]
