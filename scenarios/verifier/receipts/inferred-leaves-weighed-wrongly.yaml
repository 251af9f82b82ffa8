name: inferred-leaves-weighed-wrongly
description: One observed, one inferred and one synthesized leaf earn 3 points of 36.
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
      value: {actor.id: observed, actor.type: inferred, agent.model: synthesized}
    - {op: mutate_field, path: completeness_score, value: 0.083, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
