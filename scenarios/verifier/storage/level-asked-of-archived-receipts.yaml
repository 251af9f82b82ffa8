name: level-asked-of-archived-receipts
description: A level is asked for, which an earlier checkpoint does not answer for.
requirements: [STO-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}], since: 3}
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
