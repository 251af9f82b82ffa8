name: policy-after-false-condition-rejected
description: The earlier condition is false, so the later policy rightly decides.
requirements: [LOG-10, COND-3]
setup:
  policies:
    - {name: large-refunds, version: "1", rule: escalate, capabilities: [payments.refund], when: arguments.cents > 5000}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
