name: last-unanchored-receipt-of-stolen-key-passes
description: All but the last of the stolen key's receipts were anchored before the theft.
requirements: [KEY-9, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second, seconds: 500}], seconds: 500}]
    trust: []
    anchors: [{by: a, size: 2, seconds: 60}, {by: a, seconds: 600}]
    trust_file:
      keys: [{key: holder, owner: Payments}, {key: second, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
