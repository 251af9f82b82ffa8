name: false-arguments-judged
description: The arguments have another hash, and the policy has a condition on them.
requirements: [VER-5, COND-3]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}]
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 1}
  changed_arguments: {cents: 2}
expect:
  conformance_level: 4
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
