name: policies-pass-without-arguments
description: The approved limit needs the arguments, which are gone. Level 2 alone would not need them.
requirements: [LOG-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund], limit: {field: cents, max: 5000}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
  tamper:
    - {op: remove_file, file: arguments.jsonl}
expect:
  conformance_level: 2
  verdict: incomplete
  failures: []
