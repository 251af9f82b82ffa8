name: unrecorded-key-change-fails-ledger
description: A writer stopped after it had signed with the new key, and before its record.
requirements: [KEY-2]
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
    key_changes: [{from: holder, to: second}]
  tamper:
    - {op: sign, key: second}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
