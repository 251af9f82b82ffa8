name: edited-record-unnoticed
description: A record's content is edited, and its receipt is left alone.
requirements: [FMT-5]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}]}
  tamper:
    - {op: replace_text, file: records/0.json, find: '"policies":[', with: '"note":"","policies":['}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
