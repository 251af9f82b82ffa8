name: wait-a-second-too-long-passes
description: The first receipt waited a second longer than the user allows, and the second did not.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 30}
  ledger: {records: [{seconds: 30}], anchors: [{by: a, seconds: 61}], anchored_within: 60, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
