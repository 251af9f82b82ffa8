name: upgrade-breaks-earlier-checkpoint
description: A ledger of format 1 is upgraded in place, and its old checkpoint still holds.
requirements: [FMT-9]
level: 3
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
      holds: {"records/*": agentboundary.ledger.upgrade}
expect: {}
