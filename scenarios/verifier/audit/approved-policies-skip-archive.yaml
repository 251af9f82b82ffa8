name: approved-policies-skip-archive
description: The trust file has approved policies, and the archived receipts were never audited.
requirements: [STO-11]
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
  ledger:
    records: [{}, {kind: archive, after: 3, lines: 3}]
    trust: []
    trust_file: {keys: [{key: holder, owner: Payments}]}
    approved: [[{name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}]]
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
