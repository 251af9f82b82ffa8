name: part-after-one-subtree-refused
description: In this ledger without records, one subtree stands in for the first four receipts.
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
  ledger: {}
  tamper: [{op: keep_lines, line: 6, with_line: 7}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
