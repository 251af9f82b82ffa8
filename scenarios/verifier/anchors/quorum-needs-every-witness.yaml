name: quorum-needs-every-witness
description: Two of three witnesses cosigned, and two are demanded.
requirements: [ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a}, {by: c}]
    witnesses: [a, b, c]
    quorum: 2
expect:
  conformance_level: 4
  verdict: verified
  failures: []
