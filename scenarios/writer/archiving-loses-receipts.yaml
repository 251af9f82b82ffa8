name: archiving-loses-receipts
description: The segments and the folder together are the whole ledger, which goes on growing.
requirements: [STO-7, STO-8, STO-9]
level: 3
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - archive: {}
      holds: {"segments/*/arguments.jsonl": A-1043}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
expect: {}
