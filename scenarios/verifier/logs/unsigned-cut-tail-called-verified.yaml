name: unsigned-cut-tail-called-verified
description: >
  The last receipt is gone. Nothing in a bare log can show that, which is why it is never verified.
requirements: [LOG-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: delete_line, line: 3}
    - {op: delete_line, file: arguments.jsonl, line: 3}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
