name: repeated-key-record-accepted
description: A second record starts from the key that the first one retired.
requirements: [KEY-5]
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
      - {kind: key, after: 2, changes: [{from: holder, to: second}]}
    key_changes: [{from: holder, to: second}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
