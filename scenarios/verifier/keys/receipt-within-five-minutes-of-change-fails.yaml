name: receipt-within-five-minutes-of-change-fails
description: The old key's last receipt is dated exactly five minutes after the change.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 300}
  ledger: {records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second}], seconds: 300}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
