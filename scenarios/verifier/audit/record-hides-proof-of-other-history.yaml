name: record-hides-proof-of-other-history
description: A proof continues an export but for one record, which it proves too, and its checkpoint signs another past.
requirements: [LED-23, FMT-13, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {after: 2}], more: [{proof: 5}]}
  tamper:
    - {op: delete_line, line: 5}
    - {op: delete_line, line: 4}
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
