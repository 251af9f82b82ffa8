name: proof-called-rolled-back
description: The witness's list has a later checkpoint than the proof, which cannot show that they agree.
requirements: [ANC-5, ANC-10, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnessed: [{by: a}], anchors: [{by: a, size: 3}], proof: {line: 2}, witnesses: [a]}
  tamper:
    - {op: delete_line, line: 4}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
