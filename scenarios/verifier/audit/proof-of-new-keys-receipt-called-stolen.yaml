name: proof-of-new-keys-receipt-called-stolen
description: The proved receipt was written under the new key.
requirements: [KEY-9, FMT-12, LED-20, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 500}
  ledger:
    records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second, seconds: 500}], seconds: 500}]
    trust: []
    anchors: [{by: a, size: 2, seconds: 60}, {by: a, seconds: 600}]
    trust_file:
      keys: [{key: holder, owner: Payments}, {key: second, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
    proof: {line: 5}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
