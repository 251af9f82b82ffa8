name: change-to-same-key-accepted
description: A key hands over to itself.
requirements: [KEY-1, KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], key_changes: [{from: holder, to: holder}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
