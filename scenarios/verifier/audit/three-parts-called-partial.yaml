name: three-parts-called-partial
description: Three parts, the first from an older checkpoint, make up the ledger.
requirements: [STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{size: 3, lines: [1, 2]}, [3, 4]]}
  tamper:
    - {op: keep_lines, line: 5, with_line: 6}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
