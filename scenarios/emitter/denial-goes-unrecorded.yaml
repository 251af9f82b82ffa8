name: denial-goes-unrecorded
description: A denied call leaves a receipt too, with the status blocked.
requirements: [LIFE-1, REC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 1
