name: erasure-misses-archived-segment
description: The arguments to erase have left the folder for a segment.
requirements: [PRV-11, STO-7]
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
    - erase: {action: 1}
      level: 2
      lacks: [A-1042]
      holds: {"segments/*/arguments.jsonl": A-1043}
expect: {}
