name: human-actor-recorded-as-agent
description: A person is the actor, with a display name beyond ASCII.
requirements: [REC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  actor: {type: human, id: "user:support-desk", display_name: "Équipe support"}
expect:
  decision: allow
  conformance_level: 1
