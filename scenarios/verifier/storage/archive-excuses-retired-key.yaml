name: archive-excuses-retired-key
description: No record is missing from the archived range, and a retired key wrote the receipt after it.
requirements: [KEY-6, STO-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 9000}
  ledger: {records: [{}, {kind: archive, after: 2, lines: 2}, {kind: key, after: 2, changes: [{from: holder, to: second}]}]}
  tamper:
    - {op: archive_lines, count: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
