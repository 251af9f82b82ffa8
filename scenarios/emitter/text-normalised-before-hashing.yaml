name: text-normalised-before-hashing
description: A letter with a combining accent stays two code points.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {composed: "é", decomposed: "e\u0301"}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "7f04a9b0f36600f4b530afbb2601cb43068497f57b6ac5e07b2c173534c523ab"}
