name: unproved-record-completes-ledger
description: A proof claims that a leaf which it does not show is a record, with a path that leads elsewhere.
requirements: [LED-20, FMT-12, FMT-13]
setup:
  policies:
    - {name: refunds, version: '3', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}, {after: 2, policies: []}], proof: {line: 2, name: evidence.zip, record_index: 2}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
