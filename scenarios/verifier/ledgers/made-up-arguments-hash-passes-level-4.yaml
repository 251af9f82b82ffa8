name: made-up-arguments-hash-passes-level-4
description: The second receipt never had arguments, so the ledger does not show Level 3.
requirements: [LED-3, LOG-4]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, inject: [{op: mutate_field, path: provenance, value: {arguments_hash: synthesized}, recompute_hash: true}]}
  ledger: {}
  tamper: [{op: delete_line, file: arguments.jsonl, line: 2}]
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
