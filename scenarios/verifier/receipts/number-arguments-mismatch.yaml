name: number-arguments-mismatch
description: Numbers are hashed as ECMAScript writes them.
requirements: [VER-1, VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {a: 2.0, b: 1e-07, c: 1e+21, d: 1e-05}
expect:
  conformance_level: 3
  failures: []
