name: grown-ledger-called-rewritten
description: The auditor kept a checkpoint at three receipts, and there are now five.
requirements: [LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1045, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1046, cents: 2500}}
  ledger: {since: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
