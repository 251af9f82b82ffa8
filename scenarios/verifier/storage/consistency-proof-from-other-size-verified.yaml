name: consistency-proof-from-other-size-verified
description: The user's earlier checkpoint has another size than the proof starts from.
requirements: [STO-2]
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
  ledger: {records: [{}], growth: 2, since: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
