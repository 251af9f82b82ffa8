name: made-up-arguments-hash-called-missing
description: One receipt says that its arguments hash was made up, and has no line of arguments.
requirements: [LED-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject: [{op: mutate_field, path: provenance, value: {arguments_hash: synthesized}, recompute_hash: true}]
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {}
  tamper:
    - {op: delete_line, file: arguments.jsonl, line: 1}
expect:
  conformance_level: 2
  verdict: verified
  failures: []
