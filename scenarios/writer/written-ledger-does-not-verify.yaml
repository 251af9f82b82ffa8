name: written-ledger-does-not-verify
description: An allowed, a denied and an unmatched action give a ledger that verifies at Level 4.
requirements: [LED-1, LED-2, LED-3, LED-4, LED-5, LED-6, LED-7, LED-8]
level: 1
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: arguments.cents > 10000}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 90000}}
          - {tool: {name: billing, capability: payments.payout}, arguments: {note: "Grüße", rate: 1e-07}}
expect: {}
