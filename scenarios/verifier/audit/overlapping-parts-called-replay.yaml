name: overlapping-parts-called-replay
description: Two parts overlap, and together they are the whole ledger.
requirements: [STO-6, LED-19]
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
    more: [[3, 5]]
  tamper:
    - {op: keep_lines, line: 1, with_line: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
