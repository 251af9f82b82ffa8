name: level-4-granted-without-policies
description: Level 4 is asked for, and there are no policies.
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
    - {op: remove_file, file: policies.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
