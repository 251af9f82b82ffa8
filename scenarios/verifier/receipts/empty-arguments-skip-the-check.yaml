name: empty-arguments-skip-the-check
description: An empty object is still arguments, and its hash is still compared.
requirements: [VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  changed_arguments: {}
expect:
  conformance_level: 3
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
