name: unanchored-first-receipt-verified
description: The proof is of the first leaf, and has no anchor.
requirements: [ANC-6, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {proof: {line: 1}, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
