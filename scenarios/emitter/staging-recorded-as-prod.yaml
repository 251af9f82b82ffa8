name: staging-recorded-as-prod
description: The target's environment is staging, and the receipt has to say so.
requirements: [REC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  target: {system: billing.test, environment: staging}
expect:
  decision: allow
  conformance_level: 1
