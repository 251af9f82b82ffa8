name: lost-archived-set-excuses-earlier-action
description: The missing record was archived after the action whose policy no set holds, and that action is at hand.
requirements: [FMT-8, STO-10, LED-19]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [payouts]}, {after: 2}, {kind: archive, after: 3, lines: 4}], more: [[1, 2]]}
  tamper:
    - {op: archive_lines, count: 4}
    - {op: remove_file, file: records/3.json}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
