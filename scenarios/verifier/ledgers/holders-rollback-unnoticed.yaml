name: holders-rollback-unnoticed
description: The key's holder drops the last receipt and signs again.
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
    - {op: delete_line, line: 3}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_ROLLED_BACK]
