name: allowed-but-blocked-rejected
description: Something after the policy may still stop an allowed action.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: omit_field, path: execution.result_ref}
    - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
