name: set-recorded-after-part-excuses-it
description: The part's action names a policy that only a set recorded after the part has.
requirements: [FMT-8, STO-4]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [payouts]}, {after: 1}], whole: false}
  tamper:
    - {op: keep_lines, line: 2, with_line: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
