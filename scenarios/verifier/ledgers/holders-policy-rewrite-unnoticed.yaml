name: holders-policy-rewrite-unnoticed
description: The key's holder widens a stored policy and signs again.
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
    - op: replace_text
      file: policies/000001-refunds-3.json
      find: '"payments.refund"'
      with: '"payments.*"'
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REWRITTEN]
