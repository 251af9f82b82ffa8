name: date-after-anchor-hides-in-later-part
description: The first receipt of the second part is dated after its anchor.
requirements: [ANC-7, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a}], more: [[1, 2]], witnesses: [a]}
  tamper:
    - {op: keep_lines, line: 3, with_line: 4}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
