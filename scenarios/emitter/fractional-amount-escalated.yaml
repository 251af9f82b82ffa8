name: fractional-amount-escalated
description: An amount with a fraction is a number too.
requirements: [COND-2]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], limit: {field: amount, max: 50}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {amount: 19.9}
expect:
  decision: allow
  conformance_level: 4
