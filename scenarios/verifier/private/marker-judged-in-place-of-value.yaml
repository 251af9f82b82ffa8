name: marker-judged-in-place-of-value
description: The policy allows the marker's text, and denies the value that it stands for.
requirements: [PRV-5]
setup:
  policies:
    - {name: barred, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.email == 'bo@staff.test'"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 2500
        email: "[sealed:a490bd90a4c42b069662257015141bc0710e341d5274dfd20fc991a9b2037301:ee7fc5699b1a3901]"
      openings: {"00112233445566778899aabbccddeeff": "bo@staff.test"}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
