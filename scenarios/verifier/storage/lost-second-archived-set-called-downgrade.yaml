name: lost-second-archived-set-called-downgrade
description: The last archived leaf is the set that has the policy, and its file is gone.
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
  ledger: {records: [{policies: [payouts]}, {after: 1}, {kind: archive, after: 2, lines: 3}]}
  tamper:
    - {op: archive_lines, count: 3}
    - {op: remove_file, file: records/2.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
