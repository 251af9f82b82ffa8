name: second-chain-rejected
description: A restarted emitter begins a new chain in the same file.
requirements: [CHAIN-3, LOG-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-2}, follows: 0}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-3}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
