name: proofs-of-every-receipt-called-partial
description: The whole ledger is asked for, and there is a proof of each receipt, one of them twice.
requirements: [LED-21, LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], proof: {line: 2}, more: [{proof: 3}, {proof: 2}], whole: true}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
