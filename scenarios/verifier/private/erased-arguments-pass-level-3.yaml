name: erased-arguments-pass-level-3
description: Level 3 is asked for, and one action's arguments were erased whole.
requirements: [PRV-10, LOG-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {}
      - kind: erasure
        after: 2
        content: {receipts: ["63ff096c-d07e-8e2f-96aa-7ab3411dc789"], fields: [], reason: "request 17", by: "user:dpo"}
  tamper:
    - {op: delete_line, file: arguments.jsonl, line: 1}
expect:
  conformance_level: 3
  verdict: incomplete
  failures: []
