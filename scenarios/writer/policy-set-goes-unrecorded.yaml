name: policy-set-goes-unrecorded
description: The policies change between two runs, and each set is recorded before its actions.
requirements: [FMT-1, FMT-3, FMT-5, FMT-7]
level: 1
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 90000}}
    - append:
        policies: 
          - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
          - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 90000}}
      holds: {"records/*": agentboundary.ledger.policies}
expect: {}
