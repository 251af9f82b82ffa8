name: unfinished-upgrade-fails-ledger
description: A writer stopped after appending the upgrade record, and before signing it.
requirements: [FMT-11]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{after: 2, kind: upgrade}], signed: 2}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
