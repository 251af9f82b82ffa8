name: archive-record-with-gap-passes
description: The first archive record does not start at 0.
requirements: [STO-7]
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
      - kind: archive
        after: 3
        content:
          earliest: "2026-06-15T14:23:08Z"
          end: 3
          file: d2bf1f793b71856a-000000000000-000000000003.zip
          ids: "2356a7b1203cb199829e717bf86ff4568eff1b4123d9c5b5ceb083f3d0107949"
          latest: "2026-06-15T14:23:08Z"
          receipts: 2
          start: 1
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
