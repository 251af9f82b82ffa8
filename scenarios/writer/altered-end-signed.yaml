name: altered-end-signed
description: The last receipt was edited and hashed again, and the writer is asked to go on.
requirements: [LED-11]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - tamper:
        - {op: replace_text, find: "agent:back-office", with: "agent:front-desk0"}
        - {op: relink}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
      refusal: required
expect: {}
