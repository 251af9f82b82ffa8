name: empty-leaf-left-out-of-score
description: An empty string is a leaf, so one observed leaf of 19 gives 0.052.
requirements: [PROV-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: actor.display_name, value: ""}
    - {op: mutate_field, path: provenance, value: {receipt_id: observed}}
    - {op: mutate_field, path: completeness_score, value: 0.052, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
