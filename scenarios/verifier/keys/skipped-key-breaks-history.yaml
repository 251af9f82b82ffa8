name: skipped-key-breaks-history
description: A ledger was idle while its key changed twice, and records both changes at once.
requirements: [KEY-2, KEY-5]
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
      - {kind: key, after: 1, changes: [{from: holder, to: second}, {from: second, to: third}]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
