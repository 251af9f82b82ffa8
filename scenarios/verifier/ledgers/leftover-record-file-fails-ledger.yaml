name: leftover-record-file-fails-ledger
description: A crash left a record's file at an index that an action then took.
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
    - {op: write_file, file: records/1.json, text: '{"content":{"policies":[]},"receipt":{}}'}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
