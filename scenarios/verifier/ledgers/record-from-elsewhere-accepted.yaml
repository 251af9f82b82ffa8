name: record-from-elsewhere-accepted
description: A signed record names another index than the one at which it stands.
requirements: [FMT-3]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}, {after: 1, policies: [], index: 7}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
