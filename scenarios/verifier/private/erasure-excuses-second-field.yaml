name: erasure-excuses-second-field
description: Two openings are gone, and the record names one.
requirements: [PRV-10, PRV-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1d7cab35f669f8f0]"
        phone: "[sealed:83153ba5afa2bedaf25277bdc1775c826b88ca7c6bb955817c185e27a3c9c5f2:493a63dd9ebc64ff]"
  ledger:
    records:
      - {}
      - kind: erasure
        after: 1
        content: {receipts: ["63ff096c-d07e-8e2f-96aa-7ab3411dc789"], fields: [email], reason: "request 17", by: "user:dpo"}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
