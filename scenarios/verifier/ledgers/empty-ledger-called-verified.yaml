name: empty-ledger-called-verified
description: A signature over no receipts shows no actions.
requirements: [LED-12, LOG-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions: []
  ledger: {}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
