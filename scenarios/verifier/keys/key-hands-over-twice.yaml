name: key-hands-over-twice
description: The evidence holds two changes from the trusted key, to different keys.
requirements: [KEY-7]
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
      - {kind: key, after: 1, changes: [{from: holder, to: second}]}
    key_changes: [{from: holder, to: stranger}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_CONFLICT]
