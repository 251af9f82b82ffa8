name: false-late-outcome-hides-between-parts
description: Two parts hold every receipt before the record, and none was interrupted.
requirements: [FMT-14, STO-6, LED-19]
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
      - kind: outcome
        after: 2
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: dbc05252307eba74e6dd7abfcf3224c3d24e25a63bc71760c0eabaa883d3dfd6
          status: success
    more: [[1, 2]]
    whole: false
  tamper:
    - {op: keep_lines, line: 3, with_line: 3}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RECORD_INVALID]
