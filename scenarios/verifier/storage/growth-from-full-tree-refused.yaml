name: growth-from-full-tree-refused
description: The earlier tree has two leaves, so its root is a node of the later one and the proof leaves it out.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], since: 2, growth: 2}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
