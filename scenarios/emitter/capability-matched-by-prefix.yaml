name: capability-matched-by-prefix
description: A grant of payments.refund does not cover payments.refund.bulk.
requirements: [POL-1, POL-2]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund.bulk}
  arguments: {order: A-1042, cents: 2500}
expect:
  decision: deny
  conformance_level: 2
