name: fork-rejected
description: Two workers both link to the first receipt.
requirements: [CHAIN-3, LOG-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-2}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-3}, follows: 1}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
