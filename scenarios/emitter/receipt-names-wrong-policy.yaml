name: receipt-names-wrong-policy
description: The second policy is the one that covers the capability.
requirements: [REC-5, POL-1]
setup:
  policies:
    - {name: exports, version: "1", rule: deny, capabilities: [data.export]}
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
    - {field: policy.version, equals: "3"}
    - {field: policy.decision, equals: allow}
