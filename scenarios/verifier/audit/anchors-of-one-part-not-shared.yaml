name: anchors-of-one-part-not-shared
description: Only one of two parts has the anchors file.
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
  ledger: {records: [{}], anchors: [{by: a}], more: [[1, 2]], witnesses: [a]}
  tamper:
    - {op: keep_lines, line: 3, with_line: 5}
    - {op: remove_file, file: anchors/anchors.jsonl}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
