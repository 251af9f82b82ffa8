name: proof-in-uneven-tree-rejected
description: The proof is of the sixth of seven receipts, so it has siblings on both sides.
requirements: [LED-20]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {proof: {line: 6}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
