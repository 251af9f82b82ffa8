name: erased-arguments-count-as-missing
description: The arguments of two actions were erased whole. One line is gone, and the other is still there.
requirements: [PRV-10]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 2}}
  ledger:
    records:
      - {}
      - after: 2
        kind: erasure
        content:
          receipts: [63ff096c-d07e-8e2f-96aa-7ab3411dc789, 25258c1d-e3ec-88f6-acf5-21f2d5d72a69]
          fields: []
          reason: request 7
          by: 'user:dpo'
  asks_for_level: false
  tamper: [{op: delete_line, file: arguments.jsonl, line: 1}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
