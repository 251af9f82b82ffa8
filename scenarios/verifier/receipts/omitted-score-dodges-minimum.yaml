name: omitted-score-dodges-minimum
description: No score is stated, and the computed one is too low.
requirements: [ERR-9]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
  minimum_completeness: 0.5
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: provenance
      value: {receipt_id: observed, issued_at: observed, actor.type: observed}
      recompute_hash: true
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETENESS_BELOW_THRESHOLD]
