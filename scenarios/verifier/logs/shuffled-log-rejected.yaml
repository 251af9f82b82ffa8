name: shuffled-log-rejected
description: The last receipt comes first, before the one that it links to.
requirements: [LOG-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - {op: swap_lines, line: 1, with_line: 3}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
