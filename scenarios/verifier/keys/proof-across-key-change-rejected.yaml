name: proof-across-key-change-rejected
description: The proof is of a receipt from before a change, and the user has the first key.
requirements: [KEY-5, FMT-12, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 4000}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}], seconds: 3600}], proof: {line: 2}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
