name: holders-rewrite-unnoticed
description: The key's holder edits an old receipt and signs again. The ledger is longer than before.
requirements: [LED-17]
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
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - op: relink
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REWRITTEN]
