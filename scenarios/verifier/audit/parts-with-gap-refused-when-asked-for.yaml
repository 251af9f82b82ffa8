name: parts-with-gap-refused-when-asked-for
description: Parts are asked for, and two under one checkpoint have a gap between them.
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
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [[2, 3]], whole: false}
  tamper:
    - {op: keep_lines, line: 6, with_line: 7}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
