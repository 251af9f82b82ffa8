name: record-under-format-1-checkpoint-accepted
description: A checkpoint of format 1 covers a policy set, which so comes before the upgrade record.
requirements: [FMT-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 2}, {}], signed: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
