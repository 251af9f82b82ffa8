name: unanchored-record-of-stolen-key-passes
description: The stolen key's last leaf is a policy record, which was not anchored before the theft.
requirements: [KEY-9, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {after: 1, policies: []}]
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
