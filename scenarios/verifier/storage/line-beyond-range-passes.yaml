name: line-beyond-range-passes
description: A part has one line more than its range says.
requirements: [STO-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper:
    - {op: keep_lines, line: 1, with_line: 3}
    - {op: replace_text, file: range.json, find: "\"end\":3", with: "\"end\":2"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RANGE_INVALID]
