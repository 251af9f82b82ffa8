name: chain-of-older-parts-called-untied
description: Each of three parts is tied only to the next, and each has a checkpoint of its own.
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
  ledger: {records: [{}], more: [{size: 3, lines: [1, 3]}, {size: 7, lines: [4, 7]}]}
  tamper:
    - {op: keep_lines, line: 8, with_line: 8}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
