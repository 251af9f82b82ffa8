name: missing-record-called-verified
description: The file of a signed record is gone.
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
    - {op: remove_file, file: records/0.json}
expect:
  verdict: incomplete
  failures: []
