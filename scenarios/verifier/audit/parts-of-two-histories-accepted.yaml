name: parts-of-two-histories-accepted
description: The holder rewrote the last receipt, and hands over a part of each history.
requirements: [STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1045, cents: 2500}}
  ledger:
    records: [{}]
    archive: true
    more: [[1, 3]]
  tamper:
    - {op: edit_line, line: 5, inject: [{op: mutate_field, path: actor.id, value: "agent:other", recompute_hash: true}]}
    - {op: sign, key: holder}
    - {op: keep_lines, line: 4, with_line: 5}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
