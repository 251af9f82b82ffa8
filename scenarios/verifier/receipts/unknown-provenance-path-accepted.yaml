name: unknown-provenance-path-accepted
description: Provenance speaks of the 30 listed leaves only.
requirements: [PROV-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
  version: agentboundary/v0.2-alpha
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: provenance, value: {actor: observed}, recompute_hash: true}]
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
