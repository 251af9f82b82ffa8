name: proof-hides-retired-key
description: The proof is of a receipt that the old key wrote after it was retired.
requirements: [KEY-6, FMT-12, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger: {records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second}], seconds: 400}], proof: {line: 3}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
