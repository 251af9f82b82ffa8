name: line-separator-splits-receipt
description: U+2028 and U+0085 stand unescaped inside a string.
requirements: [LOG-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      actor: {type: agent, id: "agent:a\u2028b\u0085c"}
expect:
  conformance_level: 1
  verdict: consistent
  failures: []
