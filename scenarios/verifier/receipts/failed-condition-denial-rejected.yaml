name: failed-condition-denial-rejected
description: The condition cannot be evaluated, so a policy that allows has denied.
requirements: [COND-4, ERR-8]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}]
action:
  tool: {name: billing, capability: payments.refund}
expect:
  conformance_level: 4
  failures: []
