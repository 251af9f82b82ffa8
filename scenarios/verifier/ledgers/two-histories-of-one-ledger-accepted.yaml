name: two-histories-of-one-ledger-accepted
description: The key's holder signed two ledgers under one origin, each sound alone.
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
    - {op: delete_line, line: 1}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  verdict: failed
  failures: [LEDGER_FORKED]
