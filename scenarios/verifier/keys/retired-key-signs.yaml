name: retired-key-signs
description: The old key signs a checkpoint that covers the record of its retirement.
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
      - {kind: key, after: 1, changes: [{from: holder, to: second}]}
  tamper:
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
