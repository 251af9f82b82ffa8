name: misspelt-trust-file-used
description: A misspelt member would drop a demand without a word.
requirements: [KEY-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    trust: []
    trust_file:
      keys: [{key: holder, owner: Payments}]
      ledger: [{origin: example.test/other}]
expect:
  conformance_level: 4
  verdict: refused
  failures: []
