name: rest-of-an-archived-ledger-refused
description: A signed record covers the two receipts that have left the folder.
requirements: [STO-7, STO-8, STO-10]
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
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
