name: escalation-runs-unanswered
description: The policy escalates and nobody answers.
requirements: [LIFE-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: escalate, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: escalate
  conformance_level: 2
