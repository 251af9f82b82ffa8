name: concurrent-writers-fork-the-chain
description: Three writers share one ledger.
requirements: [LED-9]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - append:
        writers: 3
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
expect: {}
