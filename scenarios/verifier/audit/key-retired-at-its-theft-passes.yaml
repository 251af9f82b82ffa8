name: key-retired-at-its-theft-passes
description: The record that retires the key is dated at the theft, and not before it.
requirements: [KEY-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}], seconds: 412}]
    trust: []
    trust_file:
      keys: [{key: holder, owner: Payments}, {key: second, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
