name: gap-between-parts-unnoticed
description: One receipt is in neither of two parts.
requirements: [STO-5, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1045, cents: 2500}}
  ledger:
    records: [{}]
    archive: true
    more: [[4, 5]]
  tamper:
    - {op: keep_lines, line: 1, with_line: 2}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
