name: owner-lost-in-key-change
description: The expected owner's key has handed over twice.
requirements: [KEY-13, KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}, {from: second, to: third}]}]
    trust: []
    trust_file: {keys: [{key: holder, owner: Payments}], ledgers: [{origin: example.test/ledger, owner: Payments}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
