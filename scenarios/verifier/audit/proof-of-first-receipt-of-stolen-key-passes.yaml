name: proof-of-first-receipt-of-stolen-key-passes
description: The proof is of the first leaf, which has no anchor.
requirements: [KEY-9, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    trust: []
    trust_file: {keys: [{key: holder, owner: Payments}], stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]}
    proof: {line: 1}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
