name: withheld-value-passes-approved-policies
description: The approved policy's decision depends on a value that is withheld.
requirements: [PRV-6]
setup:
  policies:
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.email == 'bo@staff.test'"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 2500
        email: "[sealed:8cd4612aa0f2deddc3cf29427c1a30988fa409e23c4a06dee48c3a9c23ea45a0:fa0cc6a39195a50e]"
      openings: null
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
