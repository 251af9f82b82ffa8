name: carriage-return-splits-receipt
description: A carriage return between two members is white space, and ends no line.
requirements: [LOG-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  tamper:
    - {op: replace_text, find: ',"agent":', with: ",\r\"agent\":"}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
