name: wait-counted-before-anchoring-began
description: Anchoring began long after the first receipt, and before the second. Each was anchored within 15 minutes of the later time.
requirements: [ANC-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, seconds: -90000}
    - {tool: {name: billing, capability: payments.refund}, seconds: 5000}
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted, seconds: -90000}
  ledger:
    records: [{}]
    trust: []
    anchors: [{by: a, size: 2, seconds: 892}, {by: a, seconds: 5900}]
    trust_file: {keys: [{key: holder, owner: Payments}], anchoring_began: "2026-06-15T14:23:00Z", witnesses: [a]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
