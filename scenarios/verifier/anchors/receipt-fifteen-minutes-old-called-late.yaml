name: receipt-fifteen-minutes-old-called-late
description: The witness saw the ledger without the receipt exactly 15 minutes after its date.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 2, seconds: 900}, {by: a, seconds: 901}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
