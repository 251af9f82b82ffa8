name: brace-in-torn-string-called-junk
description: The last line breaks off inside a string that holds a closing brace.
requirements: [LOG-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
  tamper:
    - {op: append_text, text: '{"actor":{"display_name":"a \" and }}'}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
