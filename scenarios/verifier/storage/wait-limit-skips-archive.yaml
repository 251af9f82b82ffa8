name: wait-limit-skips-archive
description: The user limits the wait for an anchor, and the archived receipts were never audited.
requirements: [STO-11, ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}], anchors: [{by: a}], anchored_within: 60, witnesses: [a]}
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
