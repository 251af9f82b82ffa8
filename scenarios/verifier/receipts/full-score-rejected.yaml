name: full-score-rejected
description: All 18 leaves are observed, so the score is 1.
requirements: [PROV-2, PROV-3, PROV-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
  minimum_completeness: 0.9
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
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
        target.system: observed
        target.environment: observed
        arguments_hash: observed
        policy.name: observed
        policy.version: observed
        policy.decision: observed
        execution.status: observed
        execution.completed_at: observed
        execution.result_ref: observed
    - {op: mutate_field, path: completeness_score, value: 1, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
