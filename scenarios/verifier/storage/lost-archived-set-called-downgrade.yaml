name: lost-archived-set-called-downgrade
description: The only policy set lies in the archived range, and its file is gone.
requirements: [FMT-8, STO-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}]}
  tamper:
    - {op: archive_lines, count: 3}
    - {op: remove_file, file: records/0.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
