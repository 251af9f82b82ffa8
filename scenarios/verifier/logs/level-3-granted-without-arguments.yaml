name: level-3-granted-without-arguments
description: Level 3 is asked for, and there is no arguments file.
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
    - {op: remove_file, file: arguments.jsonl}
expect:
  conformance_level: 3
  verdict: incomplete
  failures: []
