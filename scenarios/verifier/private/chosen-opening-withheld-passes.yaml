name: chosen-opening-withheld-passes
description: One opening is withheld, and another is supplied.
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
      openings: {"00112233445566778899aabbccddeeff": "ann@example.test"}
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 2500
        email: "[sealed:c15c2e19d28233fa597136c0ea29ac19a0b3a9f0273c2e4e1d8cc51ea7516e6e:1f43f236c04c5ae9]"
      openings: null
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
