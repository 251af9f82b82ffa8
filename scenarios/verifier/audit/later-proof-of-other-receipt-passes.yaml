name: later-proof-of-other-receipt-passes
description: A proof under a later checkpoint has another receipt at an index that the ledger holds.
requirements: [LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{proof: 2}]}
  tamper:
    - {op: delete_line, line: 4}
    - {op: edit_line, line: 2, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
