name: runs-after-denial
description: The policy denies, so the tool is never called.
requirements: [LIFE-2, REC-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
