name: removed-opening-passes
description: An opening is gone, and nothing says that it was withheld or erased.
requirements: [PRV-7]
setup:
  policies:
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 2500
        email: "[sealed:8cd4612aa0f2deddc3cf29427c1a30988fa409e23c4a06dee48c3a9c23ea45a0:fa0cc6a39195a50e]"
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
