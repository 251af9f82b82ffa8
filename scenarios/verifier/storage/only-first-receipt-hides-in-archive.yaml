name: only-first-receipt-hides-in-archive
description: The trust file expects the ledger, and just its first leaf was archived.
requirements: [STO-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  asks_for_level: false
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 1}, {after: 1}, {kind: archive, after: 2, lines: 1}], trust: [], trust_file: {keys: [{key: holder, owner: Payments}], ledgers: [{origin: example.test/ledger}]}}
  tamper:
    - {op: archive_lines, count: 1}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
