name: torn-last-line-misread
description: The writer crashed in the middle of its last receipt. That is neither clean nor tampering.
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
    - {op: cut_bytes, count: 40}
expect:
  conformance_level: 1
  verdict: incomplete
  failures: []
