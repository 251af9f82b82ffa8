name: quorum-of-one-and-no-wait-refused
description: The user asks for a quorum of one out of one, and allows no wait.
requirements: [ANC-6, ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a}], quorum: 1, anchored_within: 0, witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
