name: key-change-signed-by-stranger-accepted
description: The change has two signatures, and a stranger made the one that the old key should have.
requirements: [KEY-1, KEY-5]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second, signed_by: [stranger, second]}]}]
    trust: [second]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
