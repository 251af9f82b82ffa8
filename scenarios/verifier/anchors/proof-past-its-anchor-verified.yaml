name: proof-past-its-anchor-verified
description: The proved receipt is the first that no anchor covers.
requirements: [ANC-6, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a, size: 3}], proof: {line: 4}, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
