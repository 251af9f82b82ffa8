name: write-under-way-called-failure
description: >
  A writer has stored the arguments of two actions and one and a half receipts, and has not signed them yet.
requirements: [LED-18]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1045, cents: 2500}}
  ledger: {signed: 2}
  tamper:
    - {op: cut_bytes, count: 200}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
