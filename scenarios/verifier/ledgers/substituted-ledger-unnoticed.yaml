name: substituted-ledger-unnoticed
description: The same key signs the same receipts as another ledger.
requirements: [LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {since: 3}
  tamper:
    - {op: sign, key: holder, origin: example.test/other}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REPLACED]
