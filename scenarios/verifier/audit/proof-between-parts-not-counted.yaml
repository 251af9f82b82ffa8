name: proof-between-parts-not-counted
description: A proof fills the gap between two parts.
requirements: [STO-6, LED-23, LED-19, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [[1, 2], {proof: 3}], whole: true}
  tamper:
    - {op: keep_lines, line: 4, with_line: 5}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
