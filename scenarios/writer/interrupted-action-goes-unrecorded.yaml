name: interrupted-action-goes-unrecorded
description: The writer died while the tool ran, so the next one records the action.
requirements: [LED-10]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        dies: true
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
      holds: {receipts.jsonl: '"error_code":"interrupted"'}
expect: {}
