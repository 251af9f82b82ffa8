name: upgrade-stands-in-for-a-set
description: Two actions name a policy with a limit, and no set was recorded for the one after the upgrade.
requirements: [FMT-8, FMT-10]
setup:
  policies:
    - {name: limited, version: "1", rule: allow, capabilities: [payments.refund], limit: {field: cents, max: 5000}}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
  ledger: {records: [{kind: upgrade, after: 1}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
