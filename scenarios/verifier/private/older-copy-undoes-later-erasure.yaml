name: older-copy-undoes-later-erasure
description: An older copy of the ledger has only the first of its three erasures.
requirements: [PRV-9, PRV-10, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1d7cab35f669f8f0]"
        phone: "[sealed:83153ba5afa2bedaf25277bdc1775c826b88ca7c6bb955817c185e27a3c9c5f2:493a63dd9ebc64ff]"
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:668304254744044c]"}
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1070181696ec5a81]"}
  ledger:
    more: [{size: 5}]
    records:
      - {}
      - kind: erasure
        after: 3
        content:
          receipts: ["0691053a-be73-815e-80b0-ae4e80dc9d37", "63ff096c-d07e-8e2f-96aa-7ab3411dc789"]
          fields: [email]
          reason: "request 17"
          by: "user:dpo"
      - kind: erasure
        after: 3
        content: {receipts: ["63ff096c-d07e-8e2f-96aa-7ab3411dc789"], fields: [phone], reason: "request 17", by: "user:dpo"}
      - kind: erasure
        after: 3
        content: {receipts: ["25258c1d-e3ec-88f6-acf5-21f2d5d72a69"], fields: [email], reason: "request 17", by: "user:dpo"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
