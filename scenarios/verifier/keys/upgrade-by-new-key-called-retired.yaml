name: upgrade-by-new-key-called-retired
description: The new key upgrades a ledger a day after the change, and then records the change.
requirements: [KEY-6, FMT-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 86400}
  ledger:
    records:
      - {kind: upgrade, after: 1, seconds: 86400}
      - {kind: key, after: 1, changes: [{from: holder, to: second}], seconds: 86400}
      - {after: 1, seconds: 86400}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
