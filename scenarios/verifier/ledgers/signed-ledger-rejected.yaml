name: signed-ledger-rejected
description: Five receipts, so that the tree is uneven, under two policies and a trusted key.
requirements: [LED-1, LED-2, LED-6, LED-7, LED-8, LED-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
    - {name: exports, version: "1", rule: deny, capabilities: [data.export]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1045, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1046, cents: 2500}}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
