name: key-change-breaks-trust
description: After two changes of key, the first key still verifies the ledger and a proof, and is itself gone.
requirements: [KEY-1, KEY-2, KEY-4, LED-20]
level: 3
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - rotate: {}
    - rotate: {}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
      holds: {ledger.json: key_changes, "records/*": agentboundary.ledger.key}
    - prove: {action: 2, arguments: true}
expect: {}
