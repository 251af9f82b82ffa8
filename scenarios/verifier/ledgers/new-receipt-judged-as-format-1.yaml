name: new-receipt-judged-as-format-1
description: A refund that was not under way at the upgrade skips the first policy of the recorded set.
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
  ledger: {records: [{after: 2, kind: upgrade, policies: [frozen, refunds]}, {after: 2, policies: [frozen, refunds]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
