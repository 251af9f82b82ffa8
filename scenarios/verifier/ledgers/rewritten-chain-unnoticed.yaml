name: rewritten-chain-unnoticed
description: A receipt is edited, and every hash and link is recomputed. Only the signature shows it.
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
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - op: relink
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_ROOT_MISMATCH]
