name: key-matched-by-origin-alone
description: A stranger signs under the origin's name, as the holder did.
requirements: [FMT-1]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}]}
  tamper:
    - {op: sign, key: stranger}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_FOREIGN_KEY]
