name: date-after-anchor-hides-in-earlier-part
description: A receipt in the first of two parts is dated after its anchor.
requirements: [ANC-7, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 86400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 86400}
  ledger: {records: [{}], anchors: [{by: a, size: 2, seconds: 60}, {by: a, seconds: 86460}], more: [[3, 4]], witnesses: [a]}
  tamper:
    - {op: keep_lines, line: 1, with_line: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
