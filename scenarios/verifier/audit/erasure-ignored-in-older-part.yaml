name: erasure-ignored-in-older-part
description: The record is only in the later part, and the opening is gone from the earlier one.
requirements: [PRV-10, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: "[sealed:ceed425dedcca121a95fdec072ca36cb9709a869d08a8d38a5e6e49228c856b2:1d7cab35f669f8f0]"}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {}
      - kind: erasure
        after: 2
        content: {receipts: ["63ff096c-d07e-8e2f-96aa-7ab3411dc789"], fields: [email], reason: "request 17", by: "user:dpo"}
    more: [{size: 2}]
  tamper:
    - {op: keep_lines, line: 3, with_line: 4}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
