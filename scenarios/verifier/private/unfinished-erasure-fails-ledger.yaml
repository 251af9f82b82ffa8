name: unfinished-erasure-fails-ledger
description: A writer stopped after it had recorded an erasure, so the opening is still there.
requirements: [PRV-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1d7cab35f669f8f0]"}
      openings: {"00112233445566778899aabbccddeeff": email}
  ledger:
    records:
      - {}
      - kind: erasure
        after: 1
        content: {receipts: ["63ff096c-d07e-8e2f-96aa-7ab3411dc789"], fields: [email], reason: "request 17", by: "user:dpo"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
