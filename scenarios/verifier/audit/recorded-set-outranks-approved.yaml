name: recorded-set-outranks-approved
description: The approved set allows what the ledger's own set would have denied.
requirements: [LOG-10, FMT-8]
setup:
  policies:
    - {name: large, version: "1", rule: deny, capabilities: [payments.refund], when: "arguments.cents > 5000"}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 9000}
      decision: allow
      inject: [{op: mutate_field, path: policy, value: {name: refunds, version: "3", decision: allow}, recompute_hash: true}]
  ledger:
    records: [{}]
    trust: []
    trust_file: {keys: [{key: holder, owner: Payments}]}
    approved: [[{name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}]]
expect:
  conformance_level: 4
  verdict: verified
  failures: []
