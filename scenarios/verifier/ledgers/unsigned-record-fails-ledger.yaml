name: unsigned-record-fails-ledger
description: A writer stopped after it had recorded a set, and before it signed.
requirements: [LED-15, FMT-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [refunds]}, {after: 1}], signed: 2}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
