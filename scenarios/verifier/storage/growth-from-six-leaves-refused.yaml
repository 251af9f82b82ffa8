name: growth-from-six-leaves-refused
description: The earlier tree ends in a subtree of two leaves, and the later one has seven.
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
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], since: 6, growth: 6}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
