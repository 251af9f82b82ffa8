name: consistency-proof-beside-part-ignored
description: A consistency proof ties the earlier checkpoint to the part.
requirements: [STO-2, STO-6]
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
  ledger: {records: [{}], since: 3, more: [{growth: 3}], whole: false}
  tamper:
    - {op: keep_lines, line: 7, with_line: 8}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
