name: consistency-proof-shows-a-level
description: Level 1 is asked for, and the proof holds no receipt.
requirements: [STO-2, LOG-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], growth: 2, since: 2}
expect:
  conformance_level: 1
  verdict: incomplete
  failures: []
