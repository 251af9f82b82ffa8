name: retry-shares-one-receipt
description: A retry after a failure is a new attempt, with a call and a receipt of its own.
requirements: [LIFE-1, LIFE-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
earlier:
  - tool: {name: billing, capability: payments.refund}
    arguments: {order: A-1042, cents: 2500}
    fails_with: timeout
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: allow
  conformance_level: 1
