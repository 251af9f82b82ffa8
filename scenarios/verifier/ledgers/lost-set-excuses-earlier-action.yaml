name: lost-set-excuses-earlier-action
description: The missing record stands after the action whose policy no set holds.
requirements: [FMT-8, FMT-5]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [payouts]}, {after: 1, policies: [payouts]}, {after: 1}]}
  tamper:
    - {op: remove_file, file: records/2.json}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
