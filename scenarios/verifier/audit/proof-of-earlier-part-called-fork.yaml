name: proof-of-earlier-part-called-fork
description: Overlapping parts make up the ledger, and a proof repeats a receipt of the first.
requirements: [STO-6, LED-23, LED-19, LED-20]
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
  ledger: {records: [{}], more: [[1, 6], [3, 6], {proof: 2}]}
  tamper:
    - {op: keep_lines, line: 7, with_line: 8}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
