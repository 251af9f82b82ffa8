name: missing-key-record-called-retired
description: The first key record's file is gone, so nothing shows which key wrote the later receipts.
requirements: [KEY-6, FMT-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 4000}
    - {tool: {name: billing, capability: payments.refund}, seconds: 9000}
  ledger:
    records:
      - {}
      - {kind: key, after: 1, changes: [{from: holder, to: second}], seconds: 3600}
      - {kind: key, after: 2, changes: [{from: second, to: third, seconds: 5000}], seconds: 8000}
  tamper:
    - {op: remove_file, file: records/2.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
