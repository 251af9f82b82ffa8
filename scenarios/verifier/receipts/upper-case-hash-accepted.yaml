name: upper-case-hash-accepted
description: Hashes are lower-case hex.
requirements: [VER-2]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - op: mutate_field
      path: arguments_hash
      value: A1CA4B7AE39A12085DA25129C1128350F07D9B5E904B4C3B99CBAD3C1AC78501
      recompute_hash: true
expect:
  conformance_level: 1
  failures: [SCHEMA_INVALID]
