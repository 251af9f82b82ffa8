name: proof-of-other-history-passes
description: An older proof is of a history that the holder has since rewritten.
requirements: [LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{size: 3, proof: 2}]}
  tamper:
    - {op: edit_line, line: 3, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
