name: earlier-policy-of-the-set-skipped
description: A refund is allowed by the second policy of the recorded set, though the first denies it.
requirements: [FMT-8]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
    - {name: large, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 90000}}
  ledger: {records: [{policies: [large, refunds]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
