name: torn-line-hides-failure
description: A failure outranks a torn last line.
requirements: [LOG-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: edit_line, line: 1, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: cut_bytes, count: 40}
expect:
  conformance_level: 3
  verdict: failed
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
