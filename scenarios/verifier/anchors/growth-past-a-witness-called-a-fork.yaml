name: growth-past-a-witness-called-a-fork
description: The ledger has grown since the witness's list was taken.
requirements: [ANC-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    witnessed: [{by: a, size: 2}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
