name: resigned-ledger-trusted
description: >
  A forger rewrites the ledger, signs it with a key of the same name and puts that key in ledger.json.
requirements: [LED-2, LED-13]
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
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - op: relink
    - {op: sign, key: stranger}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_FOREIGN_KEY]
