name: quorum-dated-by-first-witness
description: One witness cosigned at once, and the quorum was reached too late.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    anchors: [{by: a}, {by: b, seconds: 61}, {by: c, seconds: 9000}]
    anchored_within: 60
    witnesses: [a, b, c]
    quorum: 2
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
