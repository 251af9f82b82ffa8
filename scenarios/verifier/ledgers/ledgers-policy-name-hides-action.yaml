name: ledgers-policy-name-hides-action
description: An ordinary action names the policy that records have.
requirements: [FMT-3, FMT-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      inject:
        - op: mutate_field
          path: policy
          value: {name: agentboundary.ledger, version: "1", decision: allow}
          recompute_hash: true
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DOWNGRADE]
