name: earlier-copy-called-replay
description: An earlier, shorter copy of the ledger is handed over with it.
requirements: [LED-22, LED-23]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {}
  tamper:
    - {op: copy_ledger, size: 2}
expect:
  verdict: verified
  failures: []
