name: rewrite-under-an-anchor-passes
description: The key's holder changed a receipt that a witness had seen, and signed again.
requirements: [ANC-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    anchors: [{by: a}]
    witnesses: [a]
  tamper:
    - {op: edit_line, line: 3, inject: [{op: mutate_field, path: actor.id, value: someone-else}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REWRITTEN]
