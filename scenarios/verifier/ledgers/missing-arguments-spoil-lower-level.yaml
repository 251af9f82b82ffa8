name: missing-arguments-spoil-lower-level
description: The arguments are withheld and no level is asked for. The policy that needs them is the ledger's own, not an approved one.
requirements: [LED-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}]
  ledger: {}
  asks_for_level: false
  tamper: [{op: remove_file, file: arguments.jsonl}]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
