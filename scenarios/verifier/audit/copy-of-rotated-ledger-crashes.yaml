name: copy-of-rotated-ledger-crashes
description: A ledger whose key was changed comes with a copy of itself.
requirements: [KEY-5, LED-23, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}], more: [{}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
