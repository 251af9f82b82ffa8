name: earlier-copy-called-rollback
description: The kept checkpoint is later than one copy of the ledger, and holds for the other.
requirements: [LED-17, LED-22, LED-23]
level: 4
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
    - {op: copy_ledger, size: 2}
expect:
  verdict: verified
  failures: []
