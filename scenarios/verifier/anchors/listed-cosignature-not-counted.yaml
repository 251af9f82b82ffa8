name: listed-cosignature-not-counted
description: The only cosignature is on the witness's list.
requirements: [ANC-10, ANC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnessed: [{by: a}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
