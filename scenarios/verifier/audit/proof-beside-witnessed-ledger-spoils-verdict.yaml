name: proof-beside-witnessed-ledger-spoils-verdict
description: The ledger agrees with the witness's list. A proof beside it could not show that, and need not.
requirements: [ANC-10, LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnessed: [{by: a, size: 2}, {by: a}], more: [{proof: 2}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
