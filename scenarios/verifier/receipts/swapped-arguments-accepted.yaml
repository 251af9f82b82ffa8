name: swapped-arguments-accepted
description: The arguments handed to the verifier are not the judged ones.
requirements: [VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  changed_arguments: {order: A-1042, cents: 25}
expect:
  conformance_level: 3
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
