name: other-list-of-archived-receipts-passes
description: The list in archived/ does not have the hash that the record states.
requirements: [STO-7, STO-8]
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
    records:
      - {}
      - kind: archive
        after: 3
        content:
          earliest: "2026-06-15T14:23:08Z"
          end: 3
          file: d2bf1f793b71856a-000000000000-000000000003.zip
          ids: "0000000000000000000000000000000000000000000000000000000000000000"
          latest: "2026-06-15T14:23:08Z"
          receipts: 2
          start: 0
  tamper:
    - {op: archive_lines, count: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RANGE_INVALID]
