name: missing-archive-record-called-invalid
description: The first of two archive records has no file, so the second seems not to start at 0.
requirements: [STO-7, FMT-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {}
      - {kind: archive, after: 3, lines: 3}
      - kind: archive
        after: 4
        content:
          earliest: "2026-06-15T14:23:08Z"
          end: 4
          file: d2bf1f793b71856a-000000000000-000000000003.zip
          ids: "2356a7b1203cb199829e717bf86ff4568eff1b4123d9c5b5ceb083f3d0107949"
          latest: "2026-06-15T14:23:08Z"
          receipts: 1
          start: 3
  tamper:
    - {op: remove_file, file: records/4.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
