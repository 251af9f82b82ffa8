name: anchor-of-unknown-history-counted
description: The listed anchor would fail the receipt for its date, but the proof cannot show that it is of this history.
requirements: [ANC-5, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnessed: [{by: a, size: 2, seconds: -400}], proof: {line: 2}, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
