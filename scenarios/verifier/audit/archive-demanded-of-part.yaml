name: archive-demanded-of-part
description: A part is asked for, so the archive is not needed even for a level.
requirements: [STO-11, STO-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: archive, after: 3, lines: 3}], whole: false}
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
