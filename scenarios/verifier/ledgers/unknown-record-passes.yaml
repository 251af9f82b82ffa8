name: unknown-record-passes
description: A signed record is of a kind that no verifier knows.
requirements: [FMT-6]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}, {after: 1, kind: unheard-of, content: {note: anything}}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
