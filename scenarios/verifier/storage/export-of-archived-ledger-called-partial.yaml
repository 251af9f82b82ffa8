name: export-of-archived-ledger-called-partial
description: The part leaves out only what was archived.
requirements: [STO-5, STO-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}]}
  tamper:
    - {op: keep_lines, line: 4, with_line: 6}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
