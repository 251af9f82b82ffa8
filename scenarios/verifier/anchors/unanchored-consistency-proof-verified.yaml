name: unanchored-consistency-proof-verified
description: The witness has seen only the checkpoint that the consistency proof starts from.
requirements: [ANC-6, STO-2]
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
  ledger: {records: [{}], since: 2, growth: 2, anchors: [{by: a, size: 2}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
