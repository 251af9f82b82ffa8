name: later-anchor-excuses-date
description: A second anchor is late enough for the receipt, and the first already covers it.
requirements: [ANC-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger: {records: [{}], anchors: [{by: a, size: 3}, {by: a, seconds: 400}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [DATED_AFTER_ANCHOR]
