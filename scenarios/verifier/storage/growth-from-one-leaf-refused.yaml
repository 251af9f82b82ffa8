name: growth-from-one-leaf-refused
description: The earlier tree has one leaf.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
  ledger: {records: [{}], since: 1, growth: 1}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
