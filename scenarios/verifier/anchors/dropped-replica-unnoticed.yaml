name: dropped-replica-unnoticed
description: The witness knows a second ledger, which was not handed over.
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
    witnessed: [{by: a}, {by: a, origin: example.test/other}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [WITNESSED_LEDGER_MISSING]
