name: allow-over-recorded-limit-accepted
description: The second action is over the limit of the recorded policy, and its receipt says allow.
requirements: [FMT-8, COND-2]
setup:
  policies:
    - {name: limited, version: "1", rule: allow, capabilities: [payments.refund], limit: {field: cents, max: 5000}}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 9000}, decision: allow}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
