name: unnamed-key-trusted
description: The trust file names another key than the one that signed.
requirements: [KEY-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}]
    trust: []
    trust_file:
      keys: [{key: stranger, owner: Payments}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_FOREIGN_KEY]
