name: rewrite-of-same-size-passes
description: The ledger has the earlier size and another root, and the proof has no hashes.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
  ledger: {records: [{}], since: 3, growth: 3}
  tamper:
    - {op: edit_line, line: 3, inject: [{op: mutate_field, path: target.environment, value: dev, recompute_hash: true}]}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_REWRITTEN, PROOF_INVALID]
