name: proof-reveals-other-actions
description: A proof verifies, and holds no other action's arguments, nor its own unless they are asked for.
requirements: [LED-20]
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
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
    - prove: {action: 2, arguments: true}
      lacks: [A-1042, A-1044]
    - prove: {action: 2}
      level: 2
      lacks: [A-104]
expect: {}
