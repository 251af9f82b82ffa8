name: retired-key-keeps-writing
description: The old key signs receipts that are dated an hour after it was retired.
requirements: [KEY-6]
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
    key_changes: [{from: holder, to: second, seconds: -3600}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
