name: proof-beside-expected-ledger-called-partial
description: The expected ledger is there, with a proof of one of its receipts.
requirements: [KEY-13, LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    trust: []
    more: [{proof: 2}]
    trust_file: {keys: [{key: holder, owner: Payments}], ledgers: [{origin: example.test/ledger}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
