name: limit-softens-denial
description: A limit turns allow into escalate. It never turns deny into anything.
requirements: [COND-2, LIFE-2]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: deny
      capabilities: [payments.refund]
      limit: {field: cents, max: 100}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
