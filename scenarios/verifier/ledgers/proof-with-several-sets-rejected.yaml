name: proof-with-several-sets-rejected
description: The proof has the content of the one set that it needs, among three.
requirements: [FMT-12, FMT-13, LED-20]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [payouts]}, {}, {after: 2, policies: [refunds]}], proof: {line: 4}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
