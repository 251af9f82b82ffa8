name: older-copy-undoes-erasure
description: An older export comes with the ledger, and has only the first of its two erasure records.
requirements: [PRV-10, LED-23, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1d7cab35f669f8f0]"}
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:668304254744044c]"}
  ledger:
    records:
      - {}
      - kind: erasure
        after: 1
        content: {receipts: ["63ff096c-d07e-8e2f-96aa-7ab3411dc789"], fields: [email], reason: "request 17", by: "user:dpo"}
      - kind: erasure
        after: 2
        content: {receipts: ["25258c1d-e3ec-88f6-acf5-21f2d5d72a69"], fields: [email], reason: "request 17", by: "user:dpo"}
    more: [{size: 3}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
