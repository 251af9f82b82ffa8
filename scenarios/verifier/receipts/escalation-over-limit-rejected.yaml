name: escalation-over-limit-rejected
description: The policy's rule is allow, but on these arguments escalate is its true answer.
requirements: [COND-2, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: cents, max: 1000}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
