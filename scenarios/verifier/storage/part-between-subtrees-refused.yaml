name: part-between-subtrees-refused
description: Whole subtrees stand in for the receipts on both sides of this part.
requirements: [STO-3, STO-5]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper: [{op: keep_lines, line: 8, with_line: 10}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
