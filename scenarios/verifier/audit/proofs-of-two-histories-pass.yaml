name: proofs-of-two-histories-pass
description: Two proofs under checkpoints of different sizes have different receipts at one index.
requirements: [LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], proof: {line: 3}, more: [{size: 3, proof: 3}]}
  tamper:
    - {op: edit_line, line: 3, inject: [{op: mutate_field, path: actor.id, value: "agent:other"}]}
    - {op: relink}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
