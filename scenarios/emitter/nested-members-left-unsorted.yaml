name: nested-members-left-unsorted
description: Objects are sorted at every depth, inside arrays too. Arrays keep their order.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments:
    route: {to: {zone: b, bank: {swift: X, iban: "Y"}}, from: till}
    lines: [{sku: z, qty: 2}, {sku: a, qty: 1}]
    tags: [z, a]
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: c60ef0113f539550ebc66c8b7da63af651f2024d73545e6f0f424233bcafe37c}
