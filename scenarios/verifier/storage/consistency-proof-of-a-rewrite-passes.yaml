name: consistency-proof-of-a-rewrite-passes
description: The key's holder changed an old receipt, and proves growth from the new history.
requirements: [STO-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1040, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1041, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger:
    records: [{}]
    since: 3
    growth: 3
  tamper:
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: someone-else}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
