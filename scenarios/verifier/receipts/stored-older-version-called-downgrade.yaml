name: stored-older-version-called-downgrade
description: The receipt names the older of two versions that the store holds.
requirements: [VER-1, VER-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
    - {name: refunds, version: "2", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: policy.version, value: "2", recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
