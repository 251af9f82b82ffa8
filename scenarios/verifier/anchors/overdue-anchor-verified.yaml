name: overdue-anchor-verified
description: The receipts were first anchored a day after their date, and the user allows an hour.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a, seconds: 86400}]
    witnesses: [a]
    anchored_within: 3600
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
