name: witness-counted-twice
description: One of two witnesses cosigned twice.
requirements: [ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a}, {by: a, seconds: 60}], witnesses: [a, b]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
