name: cosigned-consistency-proof-refused
description: The checkpoint of a consistency proof is cosigned.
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
  ledger: {records: [{}], since: 2, growth: 2, witnessed: [{by: a}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
