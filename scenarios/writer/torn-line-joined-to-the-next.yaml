name: torn-line-joined-to-the-next
description: Half a line follows the signed receipts, as after a crash.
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
        - {op: append_text, text: '{"actor":{"id":"agent:ba'}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
expect: {}
