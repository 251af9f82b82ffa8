name: withheld-arguments-count-as-checked
description: The arguments are kept back, and Level 4 is asked for.
requirements: [LED-3, LOG-4]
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
    - {op: remove_file, file: arguments.jsonl}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
