name: late-upgrade-record-accepted
description: An upgrade record follows a policy set, to have the receipts before it judged as format 1.
requirements: [FMT-9]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {records: [{}, {after: 2, kind: upgrade}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
