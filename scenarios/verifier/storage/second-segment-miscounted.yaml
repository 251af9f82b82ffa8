name: second-segment-miscounted
description: Two archive records follow each other, and the second range holds the first record.
requirements: [STO-7, STO-10]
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
          end: 5
          file: d2bf1f793b71856a-000000000003-000000000005.zip
          ids: "403d0fbeca10289b81ef24ce6c3afa128034af660ad3d9e116ffa63cea36e812"
          latest: "2026-06-15T14:23:08Z"
          receipts: 1
          start: 3
expect:
  conformance_level: 4
  verdict: verified
  failures: []
