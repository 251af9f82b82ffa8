name: second-listed-capability-ignored
description: A policy covers each capability in its list.
requirements: [POL-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.quote, payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
