name: edited-result-accepted
description: The hash covers optional members too.
requirements: [VER-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: execution.result_ref, value: "result:other"}]
expect:
  conformance_level: 3
  failures: [LEVEL_3_RECEIPT_HASH_MISMATCH]
