name: proof-of-only-action-called-partial
description: A proof under the name of an export shows the ledger's one action, and that the other leaf is a record.
requirements: [LED-20, FMT-13]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger: {records: [{}], proof: {line: 2, name: evidence.zip}}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
