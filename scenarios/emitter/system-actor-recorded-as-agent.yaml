name: system-actor-recorded-as-agent
description: A scheduled job is the actor.
requirements: [REC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  actor: {type: system, id: "cron:nightly-refunds"}
expect:
  decision: allow
  conformance_level: 1
