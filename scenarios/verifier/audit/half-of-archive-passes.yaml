name: half-of-archive-passes
description: The user gives some of the archived receipts, and so asks for all.
requirements: [STO-11, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}], more: [[1, 2]]}
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
