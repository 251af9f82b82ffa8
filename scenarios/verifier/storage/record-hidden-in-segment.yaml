name: record-hidden-in-segment
description: The file of a record in the archived range is gone, which only the count shows.
requirements: [STO-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {after: 1}, {kind: archive, after: 3, lines: 4}]}
  tamper:
    - {op: archive_lines, count: 4}
    - {op: remove_file, file: records/2.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
