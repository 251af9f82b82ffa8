name: trust-file-rejected
description: The ledger is the expected one, signed by its owner.
requirements: [KEY-12, KEY-13]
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
      ledgers: [{origin: example.test/ledger, owner: Payments}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
