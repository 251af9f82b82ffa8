name: growth-with-short-hash-passes
description: The hash in the proof has three bytes.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger:
    records: [{}]
    since: 1
    growth: 1
    proof_edit: {find: x5PTIjY7cXMUO8DTcWdXtZZkcAMqNzDmWyt/k/wUBTE=, with: AAAA}
expect:
  conformance_level: 4
  verdict: failed
  failures: [PROOF_INVALID]
