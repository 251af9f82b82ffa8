name: joined-files-rejected
description: Files were joined, so a byte order mark starts the second line. The last holds only white space.
requirements: [LOG-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  tamper:
    - {op: replace_text, find: "}\n{", with: "}\n\uFEFF{"}
    - {op: append_text, text: " \t\f\n"}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
