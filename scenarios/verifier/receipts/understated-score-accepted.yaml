name: understated-score-accepted
description: A score that is too low is as wrong as one that is too high.
requirements: [PROV-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: provenance
      value: {receipt_id: observed, issued_at: observed, actor.type: observed}
    - {op: mutate_field, path: completeness_score, value: 0, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETENESS_SCORE_MISMATCH]
