name: second-stolen-key-unnoticed
description: The first key was retired in time, and the second, which still signs, was stolen.
requirements: [KEY-9]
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
    trust_file: {keys: [{key: holder, owner: Payments}], stolen_keys: [{key: second, since: "2026-06-15T14:30:00Z"}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
