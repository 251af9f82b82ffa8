name: denied-receipt-left-unhashed
description: A denial carries both hashes too.
requirements: [HASH-1, HASH-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 3
