name: clean-log-rejected
description: >
  Three linked receipts with their arguments and policy. Nothing is signed, so they are consistent and no
  more.
requirements: [LOG-1, LOG-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
