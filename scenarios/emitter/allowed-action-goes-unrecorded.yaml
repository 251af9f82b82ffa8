name: allowed-action-goes-unrecorded
description: An allowed call reaches the tool once and leaves one valid receipt.
requirements: [LIFE-1, LIFE-5, REC-1, REC-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 1
