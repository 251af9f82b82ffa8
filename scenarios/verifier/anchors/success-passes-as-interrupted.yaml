name: success-passes-as-interrupted
description: The late receipt says that it was interrupted, and also that it succeeded.
requirements: [ANC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - tool: {name: billing, capability: payments.refund}
      inject:
        - {op: mutate_field, path: execution.error_code, value: interrupted, recompute_hash: true}
        - {op: mutate_field, path: provenance, value: {issued_at: inferred}, recompute_hash: true}
  ledger: {records: [{}], anchors: [{by: a, size: 2}, {by: a, size: 2, seconds: 901}, {by: a, seconds: 902}], witnesses: [a]}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
