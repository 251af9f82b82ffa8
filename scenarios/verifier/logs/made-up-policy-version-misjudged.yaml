name: made-up-policy-version-misjudged
description: >
  An imported receipt says that its policy version was made up. That is no downgrade, and no Level 4 either.
requirements: [LOG-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy.version, value: unknown}
        - {op: mutate_field, path: provenance, value: {policy.version: synthesized}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
