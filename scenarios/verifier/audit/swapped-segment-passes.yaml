name: swapped-segment-passes
description: The file has the name of one segment, and the receipts of another range.
requirements: [STO-7, STO-4, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: archive, after: 3, lines: 3}]
    archive: {name: d2bf1f793b71856a-000000000000-000000000003.zip}
    whole: false
  tamper:
    - {op: keep_lines, line: 2, with_line: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RANGE_INVALID]
