name: one-withheld-arguments-line-passes
description: The arguments of one receipt are deleted from a ledger that has the others.
requirements: [LED-3]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {}
  tamper:
    - {op: delete_line, file: arguments.jsonl, line: 2}
expect:
  verdict: incomplete
  failures: []
