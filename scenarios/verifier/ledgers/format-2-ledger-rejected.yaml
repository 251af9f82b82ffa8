name: format-2-ledger-rejected
description: An honest ledger has a three-line checkpoint, signed under its origin's name, and one recorded set.
requirements: [FMT-1, FMT-3, FMT-7, FMT-8]
setup:
  policies:
    - {name: large, version: '1', rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 90000}}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
