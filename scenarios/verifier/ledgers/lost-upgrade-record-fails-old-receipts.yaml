name: lost-upgrade-record-fails-old-receipts
description: The upgrade record's file is gone, so the receipts before it cannot be judged.
requirements: [FMT-10, FMT-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 1}, {after: 1}]}
  tamper:
    - {op: remove_file, file: records/1.json}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
