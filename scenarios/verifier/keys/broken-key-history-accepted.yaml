name: broken-key-history-accepted
description: The second change does not start from the key that the first led to.
requirements: [KEY-1, KEY-5]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}, {from: stranger, to: third}]}]
    trust: [third]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
