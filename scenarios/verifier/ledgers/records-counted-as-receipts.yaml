name: records-counted-as-receipts
description: A ledger holds a record and no action, so it shows nothing.
requirements: [FMT-3]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions: []
  ledger: {records: [{}]}
expect:
  verdict: incomplete
  failures: []
