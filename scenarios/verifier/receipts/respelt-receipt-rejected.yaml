name: respelt-receipt-rejected
description: Order, spacing and escapes are not content. The hash is over the canonical form, not the bytes.
requirements: [VER-1, VER-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  actor: {type: human, id: "user:büro-東京"}
  inject: [{op: respell}]
expect:
  conformance_level: 3
  failures: []
