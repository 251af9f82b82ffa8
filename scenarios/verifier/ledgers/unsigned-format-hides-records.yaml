name: unsigned-format-hides-records
description: The unsigned ledger.json states format 1, beside records and a checkpoint of format 2.
requirements: [FMT-16]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  ledger: {records: [{}]}
  tamper:
    - {op: replace_text, file: ledger.json, find: '"format": 2', with: '"format": 1'}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
