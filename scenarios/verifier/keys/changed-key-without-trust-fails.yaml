name: changed-key-without-trust-fails
description: The key was changed, and the user gives no key.
requirements: [KEY-5, LED-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}], trust: []}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
