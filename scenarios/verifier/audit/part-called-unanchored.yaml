name: part-called-unanchored
description: The anchor covers the part that was asked for, and not the rest.
requirements: [ANC-6, STO-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 3}], whole: false, witnesses: [a]}
  tamper:
    - {op: keep_lines, line: 2, with_line: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
