name: key-change-before-theft-not-followed
description: The change from the stolen key was anchored before the theft.
requirements: [KEY-8, ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]
    trust: []
    anchors: [{by: a, seconds: 60}]
    trust_file:
      keys: [{key: holder, owner: Payments}]
      stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]
      witnesses: [a]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
