name: interrupted-receipt-called-overdue
description: An interrupted receipt waited too long, though no anchor left it out.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted, seconds: -1000}
  ledger: {records: [{}], anchors: [{by: a}], anchored_within: 60, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
