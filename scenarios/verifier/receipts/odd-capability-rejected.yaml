name: odd-capability-rejected
description: The lower-case dotted form binds emitters. The schema does not enforce it.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: tool.capability, value: Payments_Refund, recompute_hash: true}]
expect:
  conformance_level: 1
  failures: []
