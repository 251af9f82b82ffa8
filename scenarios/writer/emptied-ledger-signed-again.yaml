name: emptied-ledger-signed-again
description: The receipts were removed, and the writer is asked to go on.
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
        - {op: write_file, text: ""}
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
      refusal: required
expect: {}
