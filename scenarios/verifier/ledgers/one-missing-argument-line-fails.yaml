name: one-missing-argument-line-fails
description: The second decision needs arguments, and only their line is missing.
requirements: [LED-3]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 2}}
  ledger: {}
  tamper: [{op: delete_line, file: arguments.jsonl, line: 2}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
