name: lost-archived-set-beside-first-action-fails
description: A set between two archived actions is lost. The first of them is at hand, and so is one after the archive.
requirements: [FMT-8, STO-10, LED-19]
setup:
  policies:
    - {name: payouts, version: "1", rule: allow, capabilities: [payments.payout]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.payout}, arguments: {}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{policies: [payouts]}, {after: 1}, {kind: archive, after: 3, lines: 4}], more: [[1, 2]]}
  tamper:
    - {op: archive_lines, count: 4}
    - {op: remove_file, file: records/2.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
