name: key-change-by-old-key-alone-accepted
description: The new key never signed the change that leads to it.
requirements: [KEY-1, KEY-5]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records:
      - {kind: policies}
      - {kind: key, after: 1, changes: [{from: holder, to: second, signed_by: [holder]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_FOREIGN_KEY, KEY_CHANGE_INVALID]
