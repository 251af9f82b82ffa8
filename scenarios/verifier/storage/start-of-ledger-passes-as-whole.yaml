name: start-of-ledger-passes-as-whole
description: The part starts with the first leaf, and lacks the last.
requirements: [STO-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper:
    - {op: keep_lines, line: 1, with_line: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
