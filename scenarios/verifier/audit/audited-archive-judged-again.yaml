name: audited-archive-judged-again
description: An earlier checkpoint answers for the trust file's policies.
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
    since: 3
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
