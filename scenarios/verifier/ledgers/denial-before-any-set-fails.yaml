name: denial-before-any-set-fails
description: An action names implicit.deny before any set is recorded.
requirements: [FMT-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.payout}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{after: 1}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
