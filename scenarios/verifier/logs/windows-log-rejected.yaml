name: windows-log-rejected
description: The file has a byte order mark and CRLF line ends.
requirements: [LOG-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: replace_text, find: "\n", with: "\r\n"}
    - {op: prepend_text, text: "\ufeff"}
expect:
  conformance_level: 1
  verdict: consistent
  failures: []
