name: two-confirmed-keys-called-conflict
description: One key handed over to two others, and the user trusts both directly.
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
    trust: [holder, second, stranger]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
