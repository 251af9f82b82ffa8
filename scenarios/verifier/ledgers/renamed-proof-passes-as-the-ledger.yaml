name: renamed-proof-passes-as-the-ledger
description: A proof of one receipt in three is handed over under the name of an export.
requirements: [LED-20, LED-21]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {proof: {line: 2, name: evidence.zip}}
expect:
  verdict: incomplete
  failures: []
