name: expected-ledger-not-missed
description: One of two expected ledgers was left out.
requirements: [KEY-13]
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
      ledgers: [{origin: example.test/ledger}, {origin: example.test/other}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_MISSING]
