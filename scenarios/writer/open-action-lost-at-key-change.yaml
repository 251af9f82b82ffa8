name: open-action-lost-at-key-change
description: The writer died during an action, and the key changed before the next one started.
requirements: [KEY-3]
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
    - rotate: {}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
      holds: {receipts.jsonl: '"error_code":"interrupted"'}
expect: {}
