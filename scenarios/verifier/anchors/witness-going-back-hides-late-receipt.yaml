name: witness-going-back-hides-late-receipt
description: Two witnesses saw the ledger without its last receipt, long after its date. One of them had seen more of it before.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    anchors:
      - {by: a, size: 3, seconds: 10}
      - {by: a, size: 2, seconds: 1000}
      - {by: b, size: 3, seconds: 1000}
      - {by: a, seconds: 1001}
      - {by: b, seconds: 1001}
    witnesses: [a, b, c]
    quorum: 2
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
