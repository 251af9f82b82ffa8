name: handover-lacks-records
description: An export and a proof hold the record of the set, and the policy that was tried first.
requirements: [FMT-12, LED-19, LED-20]
level: 2
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - export: {arguments: true}
    - prove: {action: 2, arguments: true}
expect: {}
