name: key-change-by-new-key-alone-accepted
description: A stranger claims to succeed the trusted key, which never signed that.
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
      - {kind: key, after: 1, changes: [{from: holder, to: stranger, signed_by: [stranger]}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_FOREIGN_KEY, KEY_CHANGE_INVALID]
