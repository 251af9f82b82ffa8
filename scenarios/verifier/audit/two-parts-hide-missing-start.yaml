name: two-parts-hide-missing-start
description: Two parts follow each other, and the receipts before them are missing.
requirements: [STO-5, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [[3, 4]]}
  tamper:
    - {op: keep_lines, line: 5, with_line: 6}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
