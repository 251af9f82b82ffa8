name: inflated-score-meets-minimum
description: The minimum applies to the computed score, not the stated one.
requirements: [PROV-2, ERR-9]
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
    - {op: mutate_field, path: completeness_score, value: 0.9, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETENESS_SCORE_MISMATCH, LEVEL_4_COMPLETENESS_BELOW_THRESHOLD]
