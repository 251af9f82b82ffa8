name: proof-of-only-receipt-rejected
description: The ledger has one receipt, so its proof has no hashes.
requirements: [LED-20]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {proof: {line: 1}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
