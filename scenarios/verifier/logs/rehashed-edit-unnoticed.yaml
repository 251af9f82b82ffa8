name: rehashed-edit-unnoticed
description: A receipt is edited and rehashed. The link after it still holds the old hash.
requirements: [LOG-1, CHAIN-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  tamper:
    - op: edit_line
      line: 2
      inject: [{op: mutate_field, path: actor.id, value: "agent:other", recompute_hash: true}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_BROKEN_CHAIN]
