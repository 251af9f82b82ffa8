name: appended-forgery-called-verified
description: A well-formed, well-linked receipt follows those that were signed.
requirements: [LED-15]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {signed: 2}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
