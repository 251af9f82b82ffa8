name: proof-passes-as-expected-ledger
description: The user expects the ledger, and gets one proof.
requirements: [KEY-13, LED-20]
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
    proof: {line: 2}
    trust_file: {keys: [{key: holder, owner: Payments}], ledgers: [{origin: example.test/ledger}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
