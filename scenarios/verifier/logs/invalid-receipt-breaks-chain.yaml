name: invalid-receipt-breaks-chain
description: The first receipt breaks the schema, but states the id and hash that the second links to.
requirements: [LOG-1, CHAIN-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  tamper:
    - {op: edit_line, line: 1, inject: [{op: mutate_field, path: target.environment, value: qa}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [SCHEMA_INVALID]
