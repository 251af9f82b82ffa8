name: anchored-past-of-stolen-key-fails
description: The key was retired after the theft, and all that it wrote was anchored before.
requirements: [KEY-9, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 500}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second, seconds: 500}], seconds: 500}]
    trust: []
    anchors: [{by: a, size: 2, seconds: 411}, {by: a, seconds: 600}]
    trust_file:
      keys: [{key: holder, owner: Payments}, {key: second, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
