name: tool-failure-recorded-as-success
description: The tool fails. It is not retried, and the receipt says failure.
requirements: [LIFE-1, LIFE-5, REC-6]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  fails_with: card-expired
expect:
  decision: allow
  conformance_level: 1
