name: unrecorded-policy-called-verified
description: Someone adds a policy file that no record names.
requirements: [FMT-7]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}]}
  tamper:
    - {op: write_file, file: policies/000002-anything-1.json, text: '{"capabilities":["*"],"name":"anything","rule":"allow","version":"1"}'}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
