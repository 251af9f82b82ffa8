name: allow-on-true-condition-rejected
description: The condition holds on these arguments.
requirements: [COND-3, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: "arguments.cents < 5000"
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
