name: score-over-28-paths-accepted
description: Nine observed leaves give 0.5 of 18, but 0.45 of the 20 that this receipt has.
requirements: [ERR-10]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
  prior_receipt_hashes:
    "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3": "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: prior_receipt
      value:
        receipt_id: "019ecba4-51c0-7d2e-9b41-6f0c3a7e85d3"
        receipt_hash: "7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c7c"
    - op: mutate_field
      path: provenance
      value:
        receipt_id: observed
        issued_at: observed
        actor.type: observed
        actor.id: observed
        agent.framework: observed
        agent.framework_version: observed
        agent.model: observed
        tool.name: observed
        tool.capability: observed
    - {op: mutate_field, path: completeness_score, value: 0.5, recompute_hash: true}
expect:
  conformance_level: 4
  failures: [LEVEL_4_COMPLETENESS_SCORE_MISMATCH]
