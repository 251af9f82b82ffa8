name: untrusted-keys-conflict-fails-ledger
description: The key that handed over twice is not trusted. The user has only the key that signed.
requirements: [KEY-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]
    key_changes: [{from: holder, to: stranger}]
    trust: [second]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
