name: anchor-short-of-key-record-counts
description: The anchor from before the theft stops just short of the record of the change.
requirements: [KEY-8, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]
    trust: []
    anchors: [{by: a, size: 2, seconds: 60}, {by: a, seconds: 600}]
    trust_file:
      keys: [{key: holder, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
