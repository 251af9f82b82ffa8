name: thiefs-upgrade-passes
description: The stolen key still signs, and its last leaf is an upgrade record from after the theft.
requirements: [KEY-9, FMT-9, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{kind: upgrade, after: 1, seconds: 500}]
    trust: []
    anchors: [{by: a, size: 1, seconds: 60}, {by: a, seconds: 600}]
    trust_file:
      keys: [{key: holder, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
