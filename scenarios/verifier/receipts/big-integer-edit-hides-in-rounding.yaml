name: big-integer-edit-hides-in-rounding
description: Two account numbers that round to one double are still two.
requirements: [ERR-11, VER-5]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {account: 9007199254740993}
  changed_arguments: {account: 9007199254740992}
expect:
  conformance_level: 3
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
