name: proof-against-other-listed-history-passes
description: The witness's list has another root for the size of the proof's checkpoint.
requirements: [ANC-10, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], witnessed: [{by: a}], proof: {line: 2}, witnesses: [a]}
  tamper:
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REWRITTEN]
