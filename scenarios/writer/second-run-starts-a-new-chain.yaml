name: second-run-starts-a-new-chain
description: A writer that opens a ledger again goes on with its origin, its chain and its tree.
requirements: [LED-1, LED-6, LED-9]
level: 1
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
expect: {}
