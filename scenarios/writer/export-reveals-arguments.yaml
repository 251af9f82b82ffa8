name: export-reveals-arguments
description: An export verifies, and holds the arguments only when they are asked for.
requirements: [LED-19]
level: 2
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - export: {}
      level: 2
      lacks: [A-1042]
    - export: {arguments: true}
expect: {}
