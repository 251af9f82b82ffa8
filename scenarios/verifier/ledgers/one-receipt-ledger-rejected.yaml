name: one-receipt-ledger-rejected
description: The root of a single leaf is that leaf's hash.
requirements: [LED-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
