name: exponent-spelt-the-native-way
description: Small and large numbers are written as ECMAScript writes them.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {a: 1e-07, b: 1e-05, c: 1e+20, d: 1e+21, e: 0.30000000000000004}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: b933f394d05b061626ffd5b5b1a07638132a08d6b7fb7b3ae1be937be704b37b}
