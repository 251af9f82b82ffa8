name: older-copy-and-proofs-called-fork
description: The ledger comes with an older export, an older proof and a proof of its present size.
requirements: [LED-23, LED-19, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{size: 3}, {size: 4, proof: 3}, {proof: 5}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
