name: condition-of-set-passes-without-arguments
description: A condition comes first in the set, and the arguments are withheld.
requirements: [FMT-8]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 1}}
  ledger: {records: [{}]}
  tamper:
    - {op: remove_file, file: arguments.jsonl}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
