name: unrelated-member-read-as-amount
description: Another object has a member of the same name, which is no reading of the field.
requirements: [COND-5]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], limit: {field: order.total, max: 50}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: {total: 5}, quote: {total: 900}}
expect:
  decision: allow
  conformance_level: 4
