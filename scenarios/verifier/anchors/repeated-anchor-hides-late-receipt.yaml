name: repeated-anchor-hides-late-receipt
description: The witness saw the same checkpoint twice, the second time one second too long after the next receipt's date.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 2}, {by: a, size: 2, seconds: 901}, {by: a, seconds: 902}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
