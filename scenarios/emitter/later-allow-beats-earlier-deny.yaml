name: later-allow-beats-earlier-deny
description: Two policies cover the capability, and the first denies.
requirements: [POL-1]
setup:
  policies:
    - {name: freeze, version: "1", rule: deny, capabilities: [payments.refund]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: freeze}
