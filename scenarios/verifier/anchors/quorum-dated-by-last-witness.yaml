name: quorum-dated-by-last-witness
description: The second witness makes the quorum in time. The first one's clock is slow, and the third comes late.
requirements: [ANC-7, ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    anchors: [{by: a, seconds: -9000}, {by: b, seconds: 60}, {by: c, seconds: 9000}]
    anchored_within: 60
    witnesses: [a, b, c]
    quorum: 2
expect:
  conformance_level: 4
  verdict: verified
  failures: []
