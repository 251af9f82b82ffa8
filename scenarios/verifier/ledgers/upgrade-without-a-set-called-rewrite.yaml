name: upgrade-without-a-set-called-rewrite
description: The earlier checkpoint is of format 1, and the upgrade is the only record since.
requirements: [FMT-9, LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{kind: upgrade, after: 1}], since: 1}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
