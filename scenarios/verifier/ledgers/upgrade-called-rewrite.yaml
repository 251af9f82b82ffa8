name: upgrade-called-rewrite
description: The auditor kept a checkpoint of format 1, and the ledger was then upgraded.
requirements: [FMT-9]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {records: [{after: 2, kind: upgrade}, {after: 2}], since: 2}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
