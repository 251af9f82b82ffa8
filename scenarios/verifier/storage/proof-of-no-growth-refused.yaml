name: proof-of-no-growth-refused
description: Nothing was added, so the proof has no hashes.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
  ledger: {records: [{}], since: 3, growth: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
