name: anchor-at-the-theft-counts
description: The receipts were anchored at the very second of the theft.
requirements: [KEY-9, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    trust: []
    anchors: [{by: a, seconds: 412}]
    trust_file:
      keys: [{key: holder, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
