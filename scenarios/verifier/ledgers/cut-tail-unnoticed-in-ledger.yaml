name: cut-tail-unnoticed-in-ledger
description: The last receipt is removed, which leaves a sound chain.
requirements: [LED-14]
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
    - {op: delete_line, line: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_TRUNCATED]
