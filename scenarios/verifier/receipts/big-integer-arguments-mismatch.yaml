name: big-integer-arguments-mismatch
description: The emitter hashed a big integer as its digits, and so does the verifier.
requirements: [ERR-11, VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {account: 9007199254740993}
expect:
  conformance_level: 3
  failures: []
