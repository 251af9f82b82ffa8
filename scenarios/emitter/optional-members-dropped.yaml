name: optional-members-dropped
description: >
  Versions and the resource id are optional in the schema, but an emitter that has them records them.
requirements: [REC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund, version: "4.1"}
  arguments: {order: A-1042, cents: 2500}
  agent:
    framework: example-agents
    framework_version: "2.0"
    model: example-model
    model_version: "2026-03"
  target: {system: billing.test, environment: prod, resource_id: order/A-1042}
expect:
  decision: allow
  conformance_level: 1
