name: unknown-function-evaluated
description: An approved policy calls a function from an extension library.
requirements: [COND-6]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  tamper:
    - {op: replace_text, file: policies.json, find: arguments.cents > 10000, with: "arguments.order.lowerAscii() == 'a'"}
expect:
  conformance_level: 4
  verdict: refused
  failures: []
