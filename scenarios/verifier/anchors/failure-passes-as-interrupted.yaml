name: failure-passes-as-interrupted
description: The late receipt is an ordinary failure, after one that was interrupted.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
    - {tool: {name: billing, capability: payments.refund}, fails_with: timeout}
  ledger: {records: [{}], anchors: [{by: a, size: 2}, {by: a, size: 2, seconds: 901}, {by: a, seconds: 902}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
