name: keys-sorted-by-code-point
description: Keys sort by UTF-16 code units, so an emoji comes before U+FB33.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"\ufb33": 1, "😀": 2, a: 3, B: 4}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: e50799f8559186a906c32eca5f669ebc850a7fe81da402423bdbcd5729ab04c6}
