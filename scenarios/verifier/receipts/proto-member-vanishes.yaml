name: proto-member-vanishes
description: The receipt has a further member, `__proto__`, which a JavaScript assignment drops.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  inject:
    - {op: mutate_field, path: __proto__, value: {}}
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
