name: ledger-with-its-archive-rejected
description: The archived receipts come as a part.
requirements: [STO-6, STO-11, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}], more: [[1, 3]], whole: true}
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
