name: lost-archived-upgrade-fails-old-receipt
description: The upgrade record was archived and its file is gone. A receipt from before it is at hand.
requirements: [FMT-5, FMT-10, STO-10, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 2}, {after: 2}, {kind: archive, after: 3, lines: 4}], more: [[1, 1]]}
  tamper:
    - {op: archive_lines, count: 4}
    - {op: remove_file, file: records/2.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
