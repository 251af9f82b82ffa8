name: score-at-minimum-rejected
description: Nine of 18 leaves meet a minimum of one half.
requirements: [PROV-3]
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
  failures: []
