name: receipt-held-to-wrong-anchor
description: Each receipt is anchored a minute after its date, and a day before the next.
requirements: [ANC-7, ANC-8, ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 86400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 172800}
  ledger:
    records: [{}]
    anchors: [{by: a, seconds: 172860}, {by: a, size: 2, seconds: 60}, {by: a, size: 3, seconds: 86460}]
    anchored_within: 60
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
