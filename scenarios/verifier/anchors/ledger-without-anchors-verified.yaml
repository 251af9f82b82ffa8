name: ledger-without-anchors-verified
description: The user names a witness, and the ledger has no anchors.
requirements: [ANC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
