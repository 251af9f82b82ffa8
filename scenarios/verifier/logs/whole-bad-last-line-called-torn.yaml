name: whole-bad-last-line-called-torn
description: The last line has no line feed, but it is whole, so its repeated member is no crash's work.
requirements: [LOG-5, ERR-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  tamper:
    - {op: append_text, text: '{"a":1,"a":2}'}
expect:
  conformance_level: 4
  verdict: failed
  failures: [INVALID_JSON]
