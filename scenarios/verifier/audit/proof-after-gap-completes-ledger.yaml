name: proof-after-gap-completes-ledger
description: The whole ledger is asked for, and one receipt is missing between the export and a proof.
requirements: [LED-21, STO-11, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{proof: 5}], whole: true}
  tamper:
    - {op: delete_line, line: 5}
    - {op: delete_line, line: 4}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
