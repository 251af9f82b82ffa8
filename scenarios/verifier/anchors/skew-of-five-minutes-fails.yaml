name: skew-of-five-minutes-fails
description: The receipts are dated exactly five minutes after their anchor.
requirements: [ANC-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, seconds: -300}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
