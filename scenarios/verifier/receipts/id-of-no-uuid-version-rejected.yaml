name: id-of-no-uuid-version-rejected
description: The id has the form of a UUID, with a version and a variant that no standard defines.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: receipt_id, value: "019ecba4-51c0-0d2e-1b41-6f0c3a7e85d2", recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
