name: missing-final-newline-called-torn
description: The last line is whole, though no line feed follows it.
requirements: [LOG-2, LOG-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: cut_bytes, count: 1}
expect:
  conformance_level: 1
  verdict: consistent
  failures: []
