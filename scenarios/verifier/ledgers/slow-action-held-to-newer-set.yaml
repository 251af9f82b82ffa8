name: slow-action-held-to-newer-set
description: A refund that the first set allowed ends after a stricter set is recorded.
requirements: [FMT-8]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
    - {name: frozen, version: '1', rule: deny, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{policies: [refunds]}, {after: 1, policies: [frozen, refunds]}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
