name: other-owners-key-accepted
description: A trusted key signed the ledger, but not its owner's.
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
      keys: [{key: holder, owner: Marketing}, {key: stranger, owner: Payments}]
      ledgers: [{origin: example.test/ledger, owner: Payments}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_OWNER_MISMATCH]
