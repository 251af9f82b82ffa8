name: unrecorded-rival-text-fails-ledger
description: A file that no record names gives a recorded policy's name and version other text.
requirements: [FMT-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper:
    - {op: write_file, file: policies/000002-refunds-3.json, text: '{"capabilities":["payments.*"],"name":"refunds","rule":"deny","version":"3"}'}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
