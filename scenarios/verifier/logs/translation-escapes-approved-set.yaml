name: translation-escapes-approved-set
description: Against policies that the user gives, a claim to be translated excuses nothing.
requirements: [LOG-9, LOG-10]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: provenance, value: {receipt_id: inferred}}
        - {op: mutate_field, path: policy, value: {name: vendor, version: "1", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
