name: planted-receipt-signed
description: >
  Somebody without the key added a line after the signed receipts. The writer refuses, or sets it aside.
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
        - {op: copy_line, line: 1}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
      refusal: allowed
expect: {}
