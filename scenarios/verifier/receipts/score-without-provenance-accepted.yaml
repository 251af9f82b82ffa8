name: score-without-provenance-accepted
description: A score has to show its working.
requirements: [PROV-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: completeness_score, value: 1, recompute_hash: true}]
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
