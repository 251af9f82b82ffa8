name: first-leaf-under-retired-key-passes
description: Only the first leaf, a record, is dated after the old key was retired.
requirements: [KEY-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{seconds: 301}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
