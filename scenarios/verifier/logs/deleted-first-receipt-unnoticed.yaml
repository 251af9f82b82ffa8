name: deleted-first-receipt-unnoticed
description: The log now starts with a link to nothing.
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
    - {op: delete_line, line: 1}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_BROKEN_CHAIN]
