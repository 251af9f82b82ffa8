name: unmatched-capability-runs
description: No policy covers the capability, which is a denial by the implicit policy.
requirements: [POL-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.payout}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: implicit.deny}
    - {field: policy.version, equals: "0"}
