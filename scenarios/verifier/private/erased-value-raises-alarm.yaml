name: erased-value-raises-alarm
description: An opening is gone, and a signed record says that it was erased.
requirements: [PRV-9, PRV-10]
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
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 2500
        email: "[sealed:c15c2e19d28233fa597136c0ea29ac19a0b3a9f0273c2e4e1d8cc51ea7516e6e:1f43f236c04c5ae9]"
      openings: {"ffeeddccbbaa99887766554433221100": "ann@example.test"}
  ledger:
    records:
      - {}
      - after: 2
        kind: erasure
        content: {receipts: [63ff096c-d07e-8e2f-96aa-7ab3411dc789], fields: [email], reason: request 17, by: "user:dpo"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
