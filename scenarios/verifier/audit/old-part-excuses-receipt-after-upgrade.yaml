name: old-part-excuses-receipt-after-upgrade
description: Two parts each start with the same claim. The second follows the upgrade, and no set accounts for it.
requirements: [FMT-8, FMT-10, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 1}], more: [[1, 2]]}
  tamper:
    - {op: keep_lines, line: 3, with_line: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
