name: last-receipt-under-retired-key-passes
description: The old key's last receipt is dated one second too late.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 301}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger: {records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second}], seconds: 301}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
