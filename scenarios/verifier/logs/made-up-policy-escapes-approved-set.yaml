name: made-up-policy-escapes-approved-set
description: The receipt calls its own policy made up, so the approved set was not applied to it.
requirements: [LOG-11]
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
  conformance_level: 2
  verdict: incomplete
  failures: []
