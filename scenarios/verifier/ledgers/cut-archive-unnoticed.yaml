name: cut-archive-unnoticed
description: An archive is checked against its checkpoint like a folder.
requirements: [LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {archive: true}
  tamper:
    - {op: delete_line, line: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_TRUNCATED]
