name: proof-rejected
description: One receipt from the middle verifies alone, though the one before it is absent.
requirements: [LED-20]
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
  ledger: {proof: {line: 3}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
