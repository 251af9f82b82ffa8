name: proof-of-first-receipt-stands-for-second
description: The user asks for the whole ledger, and has a proof of the first of two receipts.
requirements: [LED-20, LED-21]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {proof: {line: 1}, whole: true}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
