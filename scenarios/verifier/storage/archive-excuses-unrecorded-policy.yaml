name: archive-excuses-unrecorded-policy
description: No record is missing from the archived range, and no earlier set has the policy of the action after it.
requirements: [FMT-8, STO-10]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.payout}, arguments: {}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [payouts]}, {kind: archive, after: 2, lines: 2}, {after: 2}]}
  tamper:
    - {op: archive_lines, count: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
