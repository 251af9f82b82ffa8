name: blocked-denial-with-error-code-rejected
description: An error code on a blocked denial does not mean that it ran.
requirements: [ERR-4]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: execution.error_code, value: policy-denied, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
