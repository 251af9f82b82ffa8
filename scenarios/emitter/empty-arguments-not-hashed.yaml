name: empty-arguments-not-hashed
description: No arguments is the empty object, which has a hash like any other.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a"}
