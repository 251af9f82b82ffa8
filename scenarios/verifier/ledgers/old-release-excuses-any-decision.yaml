name: old-release-excuses-any-decision
description: The receipt is one of release 0.1.0, and no departure of that release lets this amount past the limit.
requirements: [COND-9]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: 'true', limit: {field: cents, max: 50}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {cents: 90}
      inject:
        - {op: mutate_field, path: receipt_id, value: 01970000-0000-7000-8000-000000000000}
        - {op: mutate_field, path: policy.decision, value: allow, recompute_hash: true}
  ledger: {origin: agentboundary/03c2fc603fc8/5af748c0ebcd523f499b546b}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
