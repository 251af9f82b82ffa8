name: unanchored-second-part-passes
description: The anchor covers one of two parts.
requirements: [ANC-6, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 3}], more: [[4, 5]], witnesses: [a]}
  tamper:
    - {op: keep_lines, line: 1, with_line: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
