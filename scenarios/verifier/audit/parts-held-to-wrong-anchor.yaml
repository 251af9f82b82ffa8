name: parts-held-to-wrong-anchor
description: Two parts make up the ledger, and each receipt was anchored in time.
requirements: [ANC-7, STO-6, LED-19, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 86400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 86400}
  ledger:
    records: [{}]
    anchors: [{by: a, size: 2, seconds: 60}, {by: a, seconds: 86460}]
    more: [[3, 4], {proof: 2}]
    anchored_within: 60
    witnesses: [a]
  tamper:
    - {op: keep_lines, line: 1, with_line: 2}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
