name: namesake-witness-counted
description: A stranger cosigned under the trusted witness's name.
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
    anchors: [{by: stranger}]
    witnesses: [a]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
