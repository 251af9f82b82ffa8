name: level-3-granted-on-some-arguments
description: One receipt's arguments are missing from the file.
requirements: [LOG-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: delete_line, file: arguments.jsonl, line: 2}
expect:
  conformance_level: 3
  verdict: incomplete
  failures: []
