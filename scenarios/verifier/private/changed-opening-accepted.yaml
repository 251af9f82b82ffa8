name: changed-opening-accepted
description: The opening holds another value than the one that was sealed.
requirements: [PRV-1, PRV-5]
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
      openings: {"00112233445566778899aabbccddeeff": "eve@example.test"}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_3_OPENING_MISMATCH]
