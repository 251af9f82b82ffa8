name: anchored-proof-refused
description: A proof holds an anchor from an earlier size, with its consistency proof.
requirements: [ANC-1, ANC-5, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 3}], proof: {line: 3}, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
