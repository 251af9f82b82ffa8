name: checkpoint-held-against-other-ledger
description: Of two ledgers, the kept checkpoint is of one, and says nothing of the other.
requirements: [LED-17, LED-22]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {since: 2}
  tamper:
    - {op: copy_ledger, size: 0, origin: example.test/other}
expect:
  verdict: verified
  failures: []
