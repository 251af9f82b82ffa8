name: ledger-without-checkpoint-passes
description: No key is given and the checkpoint is gone. Part of the ledger is missing all the same.
requirements: [LED-13]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {trust: []}
  tamper:
    - {op: remove_file, file: checkpoint}
expect:
  verdict: incomplete
  failures: []
