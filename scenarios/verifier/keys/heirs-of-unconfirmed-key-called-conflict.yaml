name: heirs-of-unconfirmed-key-called-conflict
description: The user trusts both keys that one key handed over to, and no other.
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
    trust: [second, stranger]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
