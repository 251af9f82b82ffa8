name: later-set-excuses-receipt
description: The set that allows a refund is recorded only after it.
requirements: [FMT-8]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
    - {name: frozen, version: '1', rule: deny, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{policies: [frozen]}, {after: 1, policies: [refunds]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
