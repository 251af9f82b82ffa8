name: part-without-first-receipt-verified
description: The part lacks only the first leaf, which is an action.
requirements: [STO-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 2}]}
  tamper:
    - {op: keep_lines, line: 2, with_line: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
