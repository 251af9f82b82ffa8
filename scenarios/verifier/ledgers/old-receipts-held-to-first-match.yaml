name: old-receipts-held-to-first-match
description: Two refunds precede an upgrade and one was under way. Format 1 recorded no order for their policies.
requirements: [FMT-10]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
    - {name: frozen, version: '1', rule: deny, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {records: [{after: 2, kind: upgrade, policies: [frozen, refunds], open: [3]}, {after: 2, policies: [frozen, refunds]}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
