name: unaudited-receipts-hidden-in-an-archive
description: A receipt was archived that the checkpoint from the last audit does not cover.
requirements: [STO-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1040, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1041, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger:
    records: [{}, {kind: archive, after: 4, lines: 3}]
    since: 2
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
