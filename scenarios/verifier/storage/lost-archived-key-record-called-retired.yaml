name: lost-archived-key-record-called-retired
description: The last key record was archived and its file is gone, so the third key's receipts seem to be the second's.
requirements: [KEY-6, FMT-5, STO-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 9000}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}, {kind: key, after: 2, changes: [{from: second, to: third}]}, {kind: archive, after: 3, lines: 5}]}
  tamper:
    - {op: archive_lines, count: 5}
    - {op: remove_file, file: records/4.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
