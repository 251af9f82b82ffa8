name: untied-parts-verified
description: Parts are asked for, but nothing ties an old part to the newer one.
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
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{size: 3, lines: [2, 3]}], whole: false}
  tamper:
    - {op: keep_lines, line: 7, with_line: 8}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
