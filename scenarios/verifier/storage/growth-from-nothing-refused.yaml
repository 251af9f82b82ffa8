name: growth-from-nothing-refused
description: The earlier tree is empty, so the proof has no hashes.
requirements: [STO-2]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  asks_for_level: false
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger:
    records: [{}]
    since: 0
    growth: 1
    proof_edit: {find: 'old 1

      x5PTIjY7cXMUO8DTcWdXtZZkcAMqNzDmWyt/k/wUBTE=

      ', with: 'old 0

      '}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
